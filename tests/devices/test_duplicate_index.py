import pytest
import torch

from migrate.differences.helpers.devices import assign_last_wins
from migrate.project.config import Choice
from tests.codemods.traced import trace_snippets
from tests.support import RULES, migrated

WRITE = "\nr = torch.zeros(4)\nr[i] = torch.Tensor([1, 2, 3])"


@pytest.mark.parametrize(
    ("index", "repeats"),
    [
        ("i = torch.ones(3).long()", True),
        ("i = Variable(torch.LongTensor([0, 2, 0])) + 1", True),
        ("i = torch.from_numpy(np.random.randint(0, 4, 3))", True),
        ("i = torch.LongTensor([0, 2, 1])", False),
        ("i = torch.randperm(3)", False),
        ("i = torch.zeros(3).long()\ni[1:] = torch.LongTensor([1, 2])", False),
    ],
)
def test_what_the_source_shows(index, repeats):
    assert migrated(index + WRITE, "0.4").rules("fixed") == ({"duplicate-index"} if repeats else set())


def test_what_a_run_shows(tmp_path):
    index = "i = torch.LongTensor(eval('[1, 1, 2]'))"
    snippets = [
        index + WRITE,
        index + "\nr = torch.zeros(4).scatter_(0, i, torch.rand(3))",
        index + WRITE.replace("2", "1"),
    ]
    edited, reviewed, alike = (traced.migrated() for traced in trace_snippets(snippets, "0.4", tmp_path))
    assert edited.rules("fixed") == reviewed.rules("review") == {"duplicate-index"}
    assert not edited.rules("review") and not alike.findings


def test_selecting_the_rule_takes_in_every_write():
    chosen = Choice(list(RULES.values()), ["duplicate-index"], []).chosen
    assert "assign_last_wins(r" in migrated("i = torch.randperm(3)" + WRITE, "0.4", chosen).text
    ignored = "i = torch.randperm(3)" + WRITE + "  # torch-migrate: ignore[duplicate-index]"
    assert not migrated(ignored, "0.4", chosen).findings


def test_the_last_value_wins_where_the_device_keeps_the_first_and_gradients_are_as_before():
    class KeepsTheFirst(torch.Tensor):
        def __setitem__(self, indices, values):
            if indices is ...:
                return super().__setitem__(indices, values)
            return super().__setitem__(tuple(index.flip(0) for index in indices), values.flip(0))

    rows, values = torch.tensor([1, -2, 0]), torch.tensor([[1.0], [2], [3]], requires_grad=True)
    grid = torch.zeros(3, 2).as_subclass(KeepsTheFirst)
    assign_last_wins(grid, (rows,), values)
    grid.sum().backward()
    assert grid.tolist() == [[3, 3], [2, 2], [0, 0]]
    assert values.grad.tolist() == [[2], [2], [2]]
