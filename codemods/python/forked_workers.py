import ast

from codemods.searching import is_named_in
from codemods.stand_ins import with_helper
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, note

rule = Rule(
    "forked-workers",
    "Keep starting workers by forking",
    why="""Python 3.14, and every Python on macOS, starts a worker by importing the script again and pickling what it
    needs. That fails for a script with no `__main__` guard, and for a lambda in a data set.""",
    before="loader = torch.utils.data.DataLoader([1, 2], num_workers=2)",
    after="""
        fork_workers()
        loader = torch.utils.data.DataLoader([1, 2], num_workers=2)
    """,
)

STARTERS = ("DataLoader", "Process", "Pool")
MESSAGE = "workers were forked, which Python 3.14 and macOS no longer do by default"


def starts_workers(code: Code, call: CallSite) -> bool:
    if call.name != "DataLoader":
        return call.is_from("multiprocessing", "torch.multiprocessing")
    workers = call.arg(5, "num_workers")
    is_some = call.is_opaque if workers is None else code.of(workers).const != 0
    return is_some and (call.library or "").startswith("torch.utils.data")


def chooses_for_itself(project: Project) -> bool:
    return is_named_in(project, "set_start_method", "get_context")


def unguarded_statement(code: Code) -> ast.stmt | None:
    """The first statement of a script that starts workers, and that each worker would run again."""
    starts = {call.node: home for home, call in code.project.calls(*STARTERS) if starts_workers(home, call)}
    functions = {home.scope(node) for node, home in starts.items()}
    for node in sorted(code.calls, key=lambda node: node.lineno):
        if code.scope(node) is code.source.tree:
            *_, statement, _ = code.ancestors(node)
            is_guarded = isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)
            if not is_guarded and (node in starts or functions & code.project.functions_reached(node)):
                return statement if isinstance(statement, ast.stmt) else None
    return None


def has_workers(project: Project) -> bool:
    return any(starts_workers(code, call) for code, call in project.calls(*STARTERS))


@rule.on(ast.Module)
def script(code: Code, node: ast.Module) -> Answer:
    if not code.project.survey(has_workers) or code.project.survey(chooses_for_itself):
        return None
    statement = unguarded_statement(code)
    edit = statement and code.edit.insert_before(statement, "fork_workers()")
    if not statement or not edit:
        return None
    message = f"{MESSAGE}; each would run this script again"
    return fixed(statement, message, with_helper(edit, "standard_library.fork_workers")).either_way()


@rule.on_call(*STARTERS)
def guarded(code: Code, call: CallSite) -> Answer:
    if not starts_workers(code, call) or code.project.survey(chooses_for_itself) or code.project.survey(any_unguarded):
        return None
    if call.name == "DataLoader" and not code.project.survey(may_need_forking):
        return None
    advice = "multiprocessing.set_start_method('fork')"
    return note(call.node, f"{MESSAGE}. There, call {advice} if workers need a lambda, or a global that main sets")


def may_need_forking(project: Project) -> bool:
    """Whether it has what a worker that starts afresh cannot be given: a lambda as an argument, or a changed global."""
    for source, code in project.files.items():
        handed = (code.parent(node) for node in source.all(ast.Lambda))
        if source.all(ast.Global) or any(isinstance(each, ast.Call | ast.keyword | ast.List) for each in handed):
            return True
        if any(is_set_by_main(code, name) for name in source.all(ast.Name)):
            return True
    return False


def is_set_by_main(code: Code, name: ast.Name) -> bool:
    """Whether a dataset reads this variable, and only the main process assigns it."""
    if getattr(code.scope(name), "name", "") != "__getitem__":
        return False
    stores = (each for each in code.source.scopes.mentions(name) if isinstance(each.ctx, ast.Store))
    outer = (parent for each in stores if code.scope(each) is code.source.tree for parent in code.ancestors(each))
    return any(isinstance(parent, ast.If) and "__main__" in ast.unparse(parent.test) for parent in outer)


def any_unguarded(project: Project) -> bool:
    return any(map(unguarded_statement, project.files.values()))
