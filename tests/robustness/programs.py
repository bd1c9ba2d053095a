"""Random programs that put old idioms in many contexts. They are valid, and are not meant to be run."""

import ast
import copy
from dataclasses import dataclass

from codemods import rules_by_area
from migrate.release import Release
from migrate.sources.origin import Dialect
from migrate.sources.syntax import ASYNC_STAND_IN, parse
from tests.support import FIXTURES, PRELUDE

# `BODY` stands for some statements.
BLOCKS = [
    "def step(flag=None):\n BODY\nstep()",
    "def step():\n 'Ein Schritt, größer.'\n BODY\n yield",
    "async def step():\n BODY",
    "@cached\nclass Runner:\n @property\n def run(self):\n  BODY",
    "def step(list, int, float, bool, iter, next, map):\n BODY",
    "class Settings:\n BODY",
    "if ready:\n BODY",
    "if ready:\n pass\nelif steady:\n BODY\nelse:\n pass",
    "for epoch in range(3):\n BODY",
    "while ready:\n BODY\n break\nelse:\n pass",
    "try:\n BODY\nfinally:\n done()",
    "try:\n pass\nexcept KeyError as missing:\n BODY",
    "with lock, open('données #1') as log:\n BODY",
    "match mode:\n case 'train':\n  BODY",
    "note = '''one\n  # two\n'''\nBODY\nnote = '模型 (#'",
]
# `IT` stands for an expression that is used, ...
USES = [
    "IT", "shown = IT", "shown: float = IT", "state.total += IT", "shown = 1, IT", "print('é', IT, end=IT)", "print(*IT, **IT)",
    "print(f'{IT}')", "print(f'é {IT!r:>{width}} {{}}')", "print(f'{IT:.3f}\\n')", "print('%.2f' % IT)",
    "get = lambda: IT", "get = lambda at=IT: at", "[IT for _ in range(2)]", "sum(IT for _ in range(2))",
    "[0 for _ in IT if IT]", "{IT: IT for _ in ()}", "{IT}", "{**IT}", "[*IT]", "(found := IT)", "IT ** 2", "2 ** IT",
    "-IT", "not IT", "3 - IT", "3 * IT", "IT * 3", "IT < 1 < IT", "IT is None", "IT or IT", "IT if IT else IT", "IT.shape",
    "IT[0]", "IT(1)", "table[IT]", "table[IT:IT, IT]", "table[IT] = 0", "del table[IT]", "assert IT, IT",
    "raise Failure(IT) from IT", "if IT: pass", "while IT: break", "for _ in IT: pass", "with IT as held: pass",
    "@register(IT)\ndef hook(size=IT, *, other: IT = 0): return IT", "@IT\nclass Hook(Base, size=IT): pass",
    "def items(): yield IT", "async def fetch(): await IT", "match IT:\n case 0 if IT: pass",
]  # fmt: skip
# ... and here for one that is given in another form, with the same value.
DISGUISES = [
    "IT if ready else IT",
    "IT or IT",
    "(kept := IT)",
    "[IT][0]",
    "(lambda: IT)()",
    "(IT, 0)[0]",
    "+IT",
    "IT * 1",
]
# Old idioms to go inside others, so that edits nest.
IDIOMS = [
    "Variable(IT)", "Variable(IT, volatile=True)", "Variable(IT, requires_grad=True).long().float()", "IT.round()",
    "~IT.byte()", "1 - (IT > 0)", "IT.long() / 2", "IT.sum().data[0]", "torch.squeeze(IT)", "IT.clamp(min=0)",
    "F.softmin(IT)", "F.dropout(IT)", "IT.volatile", "IT.nonzero().dim()", "np.asscalar(IT)", "np.NINF", "IT.potrf()",
    "torch.cat(part for part in IT)", "torch.load(name for name in IT)", "IT.cuda(a5ync=True)", "IT.has_key(0)",
]  # fmt: skip


@dataclass(frozen=True)
class Program:
    tree: ast.Module
    release: Release
    dialect: Dialect = Dialect.PYTHON_3


def _examples():
    for rule in (rule for area, rules in rules_by_area().items() if area != "native" for rule in rules):
        try:
            tree = parse(rule.before, rule.name)
        except SyntaxError:
            continue  # the syntax of Python 2
        dialect = Dialect.PYTHON_2 if rule.name.startswith("python2") else Dialect.PYTHON_3
        yield Program(tree, rule.releases[0], dialect)


EXAMPLES = list(_examples())
RECORDED = [
    Program(parse(path.read_text("utf-8"), path.name), Release.V0_3_1 if "0.3" in path.parts[-3] else Release.V0_4_1)
    for path in sorted(FIXTURES.glob("cases/*/*/main.py"))
]


def old_program(random):
    """One recorded program, or the examples of a few rules."""
    if random.random() < 0.15:
        first = random.choice(RECORDED)
        body = ast.parse(PRELUDE).body + copy.deepcopy(first.tree.body)
        return Program(ast.Module(_varied(body, random), []), first.release)
    first = random.choice(EXAMPLES)
    body = ast.parse(PRELUDE).body
    for example in [first, *random.sample(EXAMPLES, random.randrange(3))]:
        statements = _varied(copy.deepcopy(example.tree.body), random)
        for _ in range(random.randrange(3)):
            start = random.choice([0, random.randrange(len(statements))])
            nested = statements[:start] + _filled(random.choice(BLOCKS), "BODY", statements[start:])
            statements = nested if _compiles(ast.Module(nested, [])) else statements
        body += statements
    return Program(ast.Module(body, []), first.release, first.dialect)


def _varied(statements, random):
    """With some expressions used once more in another context, and some disguised."""
    module = ast.Module(statements, [])
    for _ in range(random.randrange(6)):
        block = random.choice([node.body for node in ast.walk(module) if isinstance(getattr(node, "body", None), list)])
        at = random.choice([len(block) - 1, random.randrange(len(block))])
        values = _values(block[at]) if isinstance(block[at], ast.Assign | ast.AugAssign | ast.Expr | ast.Return) else []
        if not values:
            continue
        value, before = random.choice([values[0], random.choice(values)]), list(block)
        if random.random() < 0.5:
            block[at:at] = _filled(random.choice(USES), "IT", value)
        else:
            [disguise] = _filled(random.choice(random.choice([DISGUISES, IDIOMS])), "IT", value)
            before[at] = copy.deepcopy(block[at])
            _replaced(block[at], {value: disguise.value}.get)
        if not _compiles(module):  # such as a backslash in an f-string, or := in a comprehension
            block[:] = before
    return statements


def _values(statement):
    in_strings = {part for string in _all(ast.JoinedStr, [statement]) for part in ast.walk(string)}
    return [
        node
        for node in _all(ast.expr, [statement])
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and not any(isinstance(part, ast.Slice | ast.Starred) for part in (node, *getattr(node, "elts", ())))
        and node not in in_strings
        and not ast.unparse(node).startswith("print")  # `print(x) * 1` is Python 2
    ]


def _all(kind, statements):
    return [node for statement in statements for node in ast.walk(statement) if isinstance(node, kind)]


def _replaced(tree, replacement):
    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return replacement(node) or self.generic_visit(node)

    return Replace().visit(tree)


def _filled(template, hole, content):
    def fill(node):
        name = node.value if isinstance(content, list) and isinstance(node, ast.Expr) else node
        return copy.deepcopy(content) if getattr(name, "id", None) == hole else None

    return _replaced(ast.parse(template), fill).body


def _compiles(module):
    try:
        compile(ast.unparse(module), "<program>", "exec")
    except (SyntaxError, ValueError):
        return False
    return not any(ASYNC_STAND_IN in ast.unparse(string) for string in _all(ast.JoinedStr, [module]))


def with_other_names(tree, random):
    """The same program with other import aliases and variables, which end in `_é` or `_模`."""
    tree, new_names = copy.deepcopy(tree), {}
    parameters = {node.arg for node in _all(ast.arg, [tree])}
    stored = {node.id for node in _all(ast.Name, [tree]) if isinstance(node.ctx, ast.Store)}
    aliases = _all(ast.alias, [tree])
    imported = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    dotted = {alias.name.partition(".")[0] for alias in aliases if "." in alias.name and not alias.asname}
    members = {node.attr for node in _all(ast.Attribute, [tree])}
    for name in sorted({"torch", "np", "nn", "F", "Variable"} & imported - dotted - parameters - stored):
        new_names[name] = random.choice([name, f"{name}_é"])
    for name in sorted(stored - parameters - imported - members - {"__metaclass__"}):
        new_names[name] = random.choice([name, f"{name}_模"])
    for node in _all(ast.Name, [tree]):
        node.id = new_names.get(node.id, node.id)
    for node in _all(ast.Global | ast.Nonlocal, [tree]):
        node.names = [new_names.get(name, name) for name in node.names]
    for alias in aliases:
        if (bound := alias.asname or alias.name) != new_names.get(bound, bound):
            alias.asname = new_names[bound]
    return tree


def without_torch(tree):
    """The same calls, made to a library that only looks like torch."""
    return parse(ast.unparse(tree).replace("torch", "lantern"), "<program>")
