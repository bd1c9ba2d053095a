from codemods.searching import is_named_in
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, note, review

rule = Rule(
    "pandas-msgpack",
    "Save a table as a pickle, since pandas dropped msgpack",
    why="""pandas 1.0 removed its msgpack format, and nothing reads or writes it today. `to_pickle` keeps the same table,
    with its index and dtypes, under the same path. Reading is left to you, because a pickle can run any code.""",
    before="""
        import pandas
        def keep(table): table.to_msgpack('log', compress='zlib')
    """,
    after="""
        import pandas
        def keep(table): table.to_pickle('log')
    """,
    language="pandas",
)


@rule.on_call("to_msgpack", "read_msgpack")
def msgpack(code: Code, call: CallSite) -> Answer:
    if call.is_ours or not is_named_in(code.project, "pandas"):
        return None
    node, renamed = call.node, code.edit.rename(call.node.func, call.name.replace("msgpack", "pickle"))
    if call.name == "read_msgpack":
        message = "pandas reads no msgpack today; read_pickle reads what the migrated code saves, and trusts the file"
        return review(node, f"{message}. Convert older files with pandas 0.25", renamed)
    compress = call.keyword("compress")
    if not call.is_method or call.is_opaque or len(node.args) != 1 or len(node.keywords) > bool(compress):
        return review(node, "pandas writes no msgpack today; save the table with to_pickle or to_parquet")
    dropped = [code.edit.remove_argument(node, compress)] if compress else []
    return [
        fixed(node, "pandas writes no msgpack today", renamed, *dropped),
        note(node, "tables that were saved as msgpack are pickles now, under the same names; use read_pickle on them"),
    ]
