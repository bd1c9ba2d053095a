"""Where inference stops, or cannot see, the fact is unknown and no edit rests on it."""

import pytest

from migrate.facts import Mark, inference
from tests.facts.test_inference import fact
from tests.support import migrated, run


def is_surely_long(known):
    return known.all(lambda value: value.dtype == "long")


@pytest.mark.parametrize("rounds", [1, 4, 12])
def test_a_value_that_arrives_late_in_a_loop(rounds):
    names = [f"x{number}" for number in range(rounds + 1)]
    shifts = [f"    {later} = {earlier}" for later, earlier in zip(names, [*names[1:], "torch.ones(1)"], strict=True)]
    code = "\n".join([" = ".join([*names, "torch.LongTensor(1)"]), "for _ in steps:", "    probe(x0)", *shifts])
    assert not is_surely_long(fact(code))


def test_a_loop_that_settles_keeps_its_facts():
    assert is_surely_long(fact("x = torch.LongTensor(1)\nfor _ in steps:\n    x = x + 1\nprobe(x)"))


def test_a_deep_nest_of_loops():
    loops = "".join(f"{' ' * depth}for _ in steps:\n{' ' * depth} t = (t, x)\n" for depth in range(18))
    code = f"x = y = t = torch.LongTensor(1)\n{loops}{' ' * 18}probe(x); x = y; y = torch.ones(1)"
    assert not is_surely_long(fact(code))


@pytest.mark.parametrize("links", [2, inference.MOST_REPEATS + 5])
def test_a_value_that_arrives_late_through_attributes(links):
    names = [f"self.x{number}" for number in range(links)]
    shifts = [f"{later} = {earlier}" for later, earlier in zip(names, [*names[1:], "torch.ones(1)"], strict=True)]
    code = f"""
        class Chain:
            def __init__(self):
                {" = ".join(names)} = torch.LongTensor(1)
            def shift(self):
                probe(self.x0); {"; ".join(shifts)}
        """
    assert not is_surely_long(fact(code))


def test_evidence_outlives_the_limit_on_alternatives():
    plain = ", ".join(f"torch.zeros({'1, ' * rank})" for rank in range(1, 11))
    late = "Variable(torch.zeros(1,1,1,1,1,1,1,1,1,1,1), volatile=True), torch.zeros(1,1,1,1,1,1,1,1,1,1,1).transpose(0, 1)"
    known = fact(f"for x in [{plain}, {late}]:\n    probe(x)")
    assert known.any(lambda value: value.is_unknown)
    assert known.any(lambda value: value.has(Mark.VOLATILE))
    assert known.any(lambda value: value.has(Mark.PERMUTED))


@pytest.mark.parametrize("use", ["torch.cat([Variable(torch.ones(1)), x])", "somewhere(x)"])
def test_what_may_be_volatile_does_not_become_so(use):
    volatile = "x = Variable(torch.ones(1), volatile=True)\n"
    assert fact(f"{volatile}probe({use})").all(lambda value: value.has(Mark.VOLATILE))
    known = fact(f"{volatile}if training:\n    x = Variable(torch.ones(1))\nprobe({use})")
    assert not known.all(lambda value: value.has(Mark.VOLATILE))
    assert known.any(lambda value: value.has(Mark.VOLATILE_IF))


def test_a_method_that_nothing_calls_does_not_stop_training():
    result = migrated("""
        class Memory:
            def __init__(self):
                self.last = Variable(torch.zeros(2, 3))
            def freeze(self):
                self.last = Variable(self.last.data, volatile=True)
        def step(x, memory):
            return cell(torch.cat([x, memory.last], 1))
        cell, head = nn.Linear(6, 3), nn.Linear(3, 1)
        head(step(Variable(torch.ones(2, 3)), Memory())).sum().backward()
        """)
    assert run(result.text)["cell"].weight.grad is not None


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("", 1),
        ("setattr(config, 'other', 3)", 1),
        ("setattr(config, key, nn.ReLU())", 1),
        ("setattr(config, 'classes', 3)", None),
        ("setattr(config, key, value)", None),
        ("setattr(Config, key, value)", None),
        ("setattr(Base, key, value)", None),
        ("Base.classes = 3", None),
        ("config.__dict__.update(loaded)", None),
        ("config.__dict__[key] = value", None),
        ("config.__dict__ = loaded", None),
        ("vars(config).update(loaded)", None),
    ],
)
def test_a_default_that_can_be_replaced(change, expected):
    code = f"class Base:\n    classes = 1\nclass Config(Base):\n    pass\nconfig = Config()\n{change}\nprobe(config.classes)"
    assert fact(code).const == expected


def test_a_default_of_a_module_that_can_be_replaced():
    assert fact("import config\nprobe(config.classes)", config="classes = 1").const == 1
    assert fact("import config\nsetattr(config, k, v)\nprobe(config.classes)", config="classes = 1").const is None


@pytest.mark.parametrize(
    "wrapper",
    [
        "def variable(data, **options):\n    return Variable(data, **options)",
        "variable = lambda *args, **options: Variable(*args, **options)",
        "class variable(Variable):\n    def __init__(self, x, **options):\n        super().__init__(x, **options)",
        "from elsewhere import utilities\nvariable = utilities.pick()",
    ],
)
def test_a_flag_that_cannot_be_followed_is_to_review(wrapper):
    code = f"{wrapper}\ny = nn.Linear(1, 1)(variable(torch.ones(1, 1), volatile=True))"
    assert migrated(code).rules("review") == {"volatile"}
    assert not migrated(code, "0.4").rules("review")
