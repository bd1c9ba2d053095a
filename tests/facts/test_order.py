"""The edits are the same under any order and any naming of the files."""

import ast
import re
from itertools import permutations
from random import Random

import pytest

from migrate.facts.values import MOST_ALTERNATIVES, STR, UNKNOWN, DType, Kind, Mark, Value, constant, join
from tests.facts.test_inference import fact
from tests.support import PRELUDE, Migrated

VALUES = [
    *(f"torch.{kind}Tensor({sizes})" for kind in ("Long", "Float", "Byte") for sizes in ("4", "4, 1", "4, 1, 1")),
    *(f"Variable(torch.zeros({sizes}){flag})" for sizes in ("4", "4, 1") for flag in ("", ", volatile=True")),
    "Variable(torch.LongTensor(4))",
    "torch.zeros(4) > 0",
    "torch.zeros(4).sum()",
    "3",
]
USES = [
    "{} / 2",
    "{}.squeeze()",
    "{}.data[0]",
    "1 - {}",
    "{}.sum()",
    "torch.zeros(4)[{}]",
    "torch.cat([Variable(torch.zeros(4)), {}])",
    "layer({})",
    "{}.t()",
]


def project(random):
    """Files that press on each limit: many callers of one helper, many alternatives, methods known only by name."""
    count = random.randint(3, 6)

    def value():
        return random.choice(VALUES)

    def use(operand):
        return random.choice(USES).format(operand)

    def call(operand):
        other = random.randrange(count)
        return random.choice(
            [
                f"@{other}.helper({operand})",
                f"@0.helper({operand})",
                f"@0.Store().put{other}({operand})",
                f"@{other}.Store().last",
                f"thing.make{other}({operand})",
                f"thing.parse_args().size{other}",
            ]
        )

    files = []
    for number in range(count):
        lines = [f"import @{other}" for other in range(count) if other != number and random.random() < 0.8]
        lines += [
            "layer = nn.Linear(1, 1)",
            f"def helper(x):\n    return {use('x')}",
            f"class Store:\n    def __init__(self):\n        self.last = {value()}",
            f"    def make{number}(self, x):\n        return {use(random.choice(['x', 'self.last']))}",
            *(f"    def put{n}(self, x):\n        self.last = x\n        return {use('x')}" for n in range(count)),
            f"    def never_called(self):\n        self.last = {value()}",
            f"def options(parser):\n    parser.add_argument('--size{number}', type=int)",
            "def main(thing):",
            *(f"    y = {use(call(f'({value()})'))}" for _ in range(random.randint(2, 6))),
            *(f"z = {use(call(f'({value()})'))}" for _ in range(random.randint(0, 5))),
        ]
        files.append(PRELUDE + "\n".join(lines).replace(f"@{number}.", "") + "\n")
    return files


def outcome(files, names, order):
    """The new text and the findings of each file, with the names taken out again."""
    spelled = [re.sub(r"@(\d)", lambda number: names[int(number[1])], text) for text in files]
    result = Migrated({f"{names[number]}.py": spelled[number] for number in order}, "0.3")
    texts = [re.sub(r"\b[a-z]_mod\b", lambda name: f"@{names.index(name[0])}", result.files[f"{n}.py"]) for n in names]
    return texts, sorted((names.index(f.path.stem), f.line, f.column, f.rule, f.status) for f in result.findings)


@pytest.mark.parametrize("seed", range(30))
def test_order_and_names_of_files_change_nothing(seed):
    random = Random(seed)
    files = project(random)
    numbers = range(len(files))
    first = outcome(files, [f"{letter}_mod" for letter in "abcdef"[: len(files)]], numbers)
    assert first[0] != files
    for _ in range(2):
        names = [f"{letter}_mod" for letter in random.sample("abcdefwxyz", len(files))]
        assert outcome(files, names, random.sample(numbers, len(files))) == first


def random_value(random):
    if random.random() < 0.3:
        return random.choice([UNKNOWN, STR, *map(constant, [None, 1, 2, 1.0, True, *"abcdefghijkl"])])
    shape = tuple(random.choice([1, 2, None]) for _ in range(random.randrange(4)))
    marks = random.choice([0, Mark.VARIABLE, Mark.VOLATILE, Mark.GRAD, Mark.FRESH])
    origins = frozenset([ast.Pass()] * (marks == Mark.VOLATILE))
    return Value(Kind.TENSOR, random.choice([None, *DType]), shape, marks, origins=origins)


@pytest.mark.parametrize("seed", range(20))
def test_a_join_is_the_same_in_any_order_and_grouping(seed):
    random = Random(seed)
    parts = [[random_value(random) for _ in range(random.randint(1, 2 * MOST_ALTERNATIVES))] for _ in range(3)]
    whole = join(*(value for part in parts for value in part))
    for a, b, c in permutations(parts):
        assert join(join(join(*a), join(*b)), join(*c)) is whole
        assert join(whole, *a) is whole


def test_bases_keep_the_order_in_which_they_are_written():
    classes = "class A:\n    size = 1\nclass B:\n    size = 2\nclass C(B, A):\n    pass\n"
    assert fact(f"{classes}probe(C().size)").const == 2
