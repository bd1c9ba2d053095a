import ast

from codemods.provenance import Family, comes_from, is_member_from
from codemods.registered import follow_registry
from codemods.stand_ins import calling, with_helper
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review, undecided

rule = Rule(
    "pandas",
    "Keep what pandas 0.23 did",
    why="""`as_matrix`, `ix` and `append` are gone, and a column is no longer a view of its table. Some results changed
    silently: `argmax` gave a label, a Series was saved with no header, and `concat` sorted labels that differed.""",
    before="""
        import pandas as pd
        rows = pd.DataFrame({'a': [1, 2]}).as_matrix()
    """,
    after="""
        import pandas as pd
        rows = pd.DataFrame({'a': [1, 2]}).to_numpy(copy=True)
    """,
)
follow_registry(rule)

READERS = ("read_csv", "read_table", "read_excel", "read_json", "read_hdf", "read_pickle")
TABLES = Family(
    {f"pandas.{name}" for name in (*READERS, "DataFrame", "Series", "concat", "merge", "get_dummies")},
    {
        "loc", "iloc", "ix", "copy", "drop", "dropna", "fillna", "merge", "rename", "reset_index", "sample", "set_index",
        "sort_values", "sort_index", "astype", "drop_duplicates", "head", "value_counts",
    },
)  # fmt: skip
STATISTICS = ("mean", "std", "var", "median", "sem", "quantile", "corr", "cov")
COPIED = "a column was a view of its table, and is a copy today"


def is_its_method(code: Code, call: CallSite) -> bool:
    """For a name that only pandas gives its objects."""
    method = call.node.func
    if not isinstance(method, ast.Attribute) or not call.is_method or call.is_opaque:
        return False
    return is_member_from(code, method, "pandas") or code.facts.always_relied(call.node, rule.name)


@rule.on_call("as_matrix", "get_values")
def as_matrix(code: Code, call: CallSite) -> Answer:
    if not is_its_method(code, call) or not call.receiver:
        return None
    message, columns = f"{call.name} is to_numpy today", call.arg(0, "columns")
    if columns is None or code.text(columns) == "None":
        return fixed(call.node, message, code.edit.replace(call.node, "{it}.to_numpy(copy=True)", it=call.receiver))
    template = "{it}.reindex(columns={columns}).to_numpy(copy=True)"
    return fixed(call.node, message, code.edit.replace(call.node, template, it=call.receiver, columns=columns))


@rule.on(ast.Attribute, named=["ix"])
def ix(code: Code, node: ast.Attribute) -> Answer:
    is_indexed = isinstance(parent := code.parent(node), ast.Subscript) and parent.value is node
    if not is_indexed or not (is_member_from(code, node, "pandas") or code.facts.always_relied(node, rule.name)):
        return None
    return fixed(node, "ix is gone", calling(code, node, "pandas.ByLabelOrPosition", "({it})", it=node.value))


@rule.on_call("append")
def append(code: Code, call: CallSite) -> Answer:
    """The helper hands anything but a table to its own `append`."""
    if not call.is_method or not call.receiver or not call.args or isinstance(call.args[0], ast.Starred):
        return None
    is_kept = isinstance(code.parent(call.node), ast.Assign | ast.Return | ast.Attribute)  # a list's gives None
    if not code.relied(call.node, rule.name) and not (is_kept and is_its_method(code, call)):
        return None
    renamed = with_helper(code.edit.replace(call.node.func, "append_rows"), "pandas.append_rows")
    moved = code.edit.wrap(call.args[0], "{table}, {it}", table=call.receiver)
    return fixed(call.node, "a table has no append today", renamed, moved).either_way()


@rule.on_call("drop")
def axis_by_position(code: Code, call: CallSite) -> Answer:
    if len(call.args) != 2 or not is_its_method(code, call):
        return None
    return fixed(call.node, "axis must be passed by name today", *code.edit.name_arguments(call.args[1:], ["axis"]))


@rule.on_call("fillna")
def fill_method(code: Code, call: CallSite) -> Answer:
    keyword = call.keyword("method")
    if keyword is None or not is_its_method(code, call):
        return None
    name = {"pad": "ffill", "backfill": "bfill"}.get(given := code.of(keyword.value).const, given)
    if name not in ("ffill", "bfill") or call.args:
        return review(call.node, "fillna takes no method today; use ffill() or bfill()")
    edits = code.edit.rename(call.node.func, name), code.edit.remove_argument(call.node, keyword)
    return fixed(call.node, f"fillna(method=...) is {name}() today", *edits)


def is_column(code: Code, node: ast.expr | None) -> bool:
    if isinstance(node, ast.Subscript):
        is_named = isinstance(code.of(node.slice).const, str) or isinstance(node.slice, ast.Name)
        return is_named and not is_indexer(node.value) and comes_from(code, node.value, TABLES)
    return isinstance(node, ast.Attribute) and node.attr not in TABLES.members and comes_from(code, node.value, TABLES)


def is_indexer(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in ("loc", "iloc", "ix", "at", "iat")


@rule.on_call("fillna", "replace", "clip", "interpolate", "where", "mask")
def column_in_place(code: Code, call: CallSite) -> Answer:
    keyword, column = call.keyword("inplace"), call.receiver
    if keyword is None or code.of(keyword.value).const is not True or not isinstance(code.parent(call.node), ast.Expr):
        return None
    if not isinstance(column, ast.Subscript | ast.Attribute) or not isinstance(column.value, ast.Name | ast.Attribute):
        return None
    if not (is_column(code, column) or code.facts.always_relied(call.node, rule.name)):
        return None
    edits = code.edit.assign_to(column, code.parent(call.node)), code.edit.remove_argument(call.node, keyword)
    return fixed(call.node, COPIED, *edits)


@rule.on(ast.Assign, ast.AugAssign)
def write(code: Code, node: ast.Assign | ast.AugAssign) -> Answer:
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if not isinstance(target, ast.Subscript) and isinstance(node, ast.Assign):
        return None
    written = target.value if isinstance(target, ast.Subscript) else target
    if written is not target and not isinstance(written, ast.Name) and getattr(written, "attr", "") != "values":
        owner = written.value if isinstance(written, ast.Attribute) and is_indexer(written) else written
        return review(node, f"{COPIED}; write with table.loc[rows, column]") if is_column(code, owner) else None
    return read_only(code, written)


@rule.on_call("shuffle")
def shuffle(code: Code, call: CallSite) -> Answer:
    return read_only(code, call.args[0]) if call.args else None


def read_only(code: Code, written: ast.expr) -> Answer:
    if "values" not in code.source.names(ast.Attribute):
        return None
    stores = code.source.scopes.mentions(written) if isinstance(written, ast.Name) else ()
    assignments = (code.parent(name) for name in stores if isinstance(name.ctx, ast.Store))
    for array in (written, *(each.value for each in assignments if isinstance(each, ast.Assign))):
        if isinstance(array, ast.Attribute) and array.attr == "values" and comes_from(code, array.value, TABLES):
            message = f"line {written.lineno} writes to this array, which can be read-only today. A copy can be written"
            edit = code.edit.replace(array, "{table}.to_numpy(copy=True)", table=array.value)
            return review(array, f"{message}, but the table no longer changes with it", edit)
    return None


@rule.on_call("argmax", "argmin")
def label_of_extreme(code: Code, call: CallSite) -> Answer:
    if not call.is_method or not call.receiver:
        return None
    if code.facts.always_relied(call.node, rule.name) or comes_from(code, call.receiver, TABLES):
        edit = code.edit.rename(call.node.func, call.name.replace("arg", "idx"))
        return fixed(call.node, f"{call.name} of a Series gave a label, and gives a position today", edit)
    return None


@rule.on_call("read_csv", "read_table")
def whitespace(code: Code, call: CallSite) -> Answer:
    keyword = call.keyword("delim_whitespace")
    if keyword is None or not call.is_from("pandas"):
        return None
    if code.of(keyword.value).const is not True or call.arg(1, "sep", "delimiter"):
        return review(call.node, r"delim_whitespace is gone; sep=r'\s+' does what True did")
    edits = code.edit.rename_keyword(keyword, "sep"), code.edit.replace(keyword.value, r"r'\s+'")
    return fixed(call.node, "delim_whitespace is gone", *edits)


@rule.on_call("concat")
def concat(code: Code, call: CallSite) -> Answer:
    if not call.is_from("pandas") or call.keyword("sort"):
        return None
    message = "concat sorted the labels of the other axis where they differed, and keeps their order today"
    if message not in code.facts.details(call.node, rule.name):
        return undecided(call.node, message)
    return fixed(call.node, message, calling(code, call.node.func, "pandas.concat_and_sort")).either_way()


@rule.on_call("to_csv", *STATISTICS, "DataFrame")
def seen_call(code: Code, call: CallSite) -> Answer:
    if call.is_opaque or not code.facts.always_relied(call.node, rule.name):
        return None
    message = "; ".join(code.facts.details(call.node, rule.name))
    if call.name == "DataFrame":
        return fixed(call.node, message, code.edit.append(call.node, ".sort_index(axis=1)"))
    argument = "header=False" if call.name == "to_csv" else "numeric_only=True"
    return fixed(call.node, message, code.edit.add_argument(call.node, argument))


@rule.on_relied(ast.Subscript)
def position(code: Code, node: ast.Subscript) -> Answer:
    [message, *others] = code.facts.details(node, rule.name) or [""]
    if "position" not in message or others or not code.facts.always_relied(node, rule.name):
        return None
    return fixed(node, message, code.edit.append(node.value, ".iloc"))
