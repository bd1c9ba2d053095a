import ast

from migrate.rewrite import ALWAYS, Answer, Code, Rule, note
from migrate.rewrite.python2 import Dialect

# The edits are made as a file is read, since nothing else can be done with it before; the engine reports them.
rule = Rule(
    "python2-syntax",
    "Convert Python 2's syntax",
    why="""`print` and `exec` statements, `except E, e`, `raise E, message`, backquotes, `<>`, `0755`, `1L`, tuple
    parameters and indentation that mixes tabs with spaces do not parse on Python 3.""",
    before="print 'loss', 0.5",
    after="print('loss', 0.5)",
    releases=ALWAYS,
    language="python2",
)


@rule.on(ast.Module)
def what_is_left(code: Code, module: ast.Module) -> Answer:
    if code.source.dialect is Dialect.PYTHON_3 or not module.body:
        return None
    if code.source.dialect is Dialect.EITHER:
        message = (
            "some files have signs of Python 2 but also parse on Python 3; there, only what would raise was changed"
        )
        return note(module.body[0], message)
    message = (
        "this ran on Python 2. The order of dicts and sets, the draws of the random module "
        "and the difference between text and bytes are Python 3's from now on"
    )
    return note(module.body[0], message)
