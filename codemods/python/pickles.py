import ast

from codemods.defaults import write_out
from codemods.libraries.saved_objects import goes_into_a_model
from codemods.pickled_arrays import holds_objects
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Edit, Rule, fixed
from migrate.rewrite.python2 import Dialect, is_guarded
from migrate.rewrite.usage import definition

rule = Rule(
    "python2-pickle",
    "Read the pickles and checkpoints that Python 2 wrote",
    why="""Python 2 pickled bytes, NumPy arrays among them, as strings. They load only with `encoding='latin1'`, which
    makes no difference to files that Python 3 wrote. A pickle's file must also be opened in binary mode.""",
    before="""
        import pickle
        def restore(path): return pickle.load(open(path))
    """,
    after="""
        import pickle
        def restore(path): return pickle.load(open(path, 'rb'), encoding='latin1')
    """,
    releases=ALWAYS,
    language="python2",
)

PICKLES = ("pickle", "cPickle", "six.moves.cPickle")


@rule.on_call("load", "loads")
def encoding(code: Code, call: CallSite) -> Answer:
    if code.source.dialect is Dialect.PYTHON_3 or is_guarded(code.source, call.node):
        return None
    if code.source.dialect is Dialect.EITHER and (call.is_opaque or call.is_from("numpy")):
        return None
    if call.is_from("numpy") and not holds_objects(code, call):
        return None
    if not call.is_from(*PICKLES, "torch", "numpy") or (call.is_from("torch") and goes_into_a_model(code, call)):
        return None
    return write_out(code, call, None, "encoding='latin1'", "arrays that Python 2 pickled load only as latin1")


@rule.on_call("load", "dump")
def binary_mode(code: Code, call: CallSite) -> Answer:
    file = call.arg(call.name == "dump", "file")
    if file is None or not call.is_from(*PICKLES) or code.source.dialect is Dialect.PYTHON_3:
        return None
    opened = code.call(opened_by(code, file))
    if opened is None or getattr(opened.node.func, "id", "") not in ("open", "file") or opened.is_opaque:
        return None
    edit: Edit | None = None
    if (mode := opened.arg(1, "mode")) is None:
        edit = code.edit.add_argument(opened.node, "mode='rb'" if opened.node.keywords else "'rb'")
    elif isinstance(mode, ast.Constant) and isinstance(mode.value, str) and "b" not in mode.value:
        edit = code.edit.replace(mode, repr(mode.value.replace("t", "").replace("U", "") + "b"))
    return fixed(opened.node, "Python 3 reads and writes pickles only in binary mode", edit) if edit else None


def opened_by(code: Code, file: ast.expr) -> ast.expr:
    for around in code.ancestors(file):
        for item in around.items if isinstance(around, ast.With) else ():
            if isinstance(file, ast.Name) and getattr(item.optional_vars, "id", None) == file.id:
                return item.context_expr
    return definition(code, file)
