import ast

from migrate.rewrite import ALWAYS, Answer, Code, Rule, note
from migrate.sources.origin import Dialect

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
    if code.source.dialect is not Dialect.PYTHON_2 or not module.body:
        return None
    message = (
        "this ran on Python 2. The order of dicts and sets, the draws of the random module "
        "and the difference between text and bytes are Python 3's from now on"
    )
    return note(module.body[0], message)
