from click.testing import CliRunner

from migrate.cli import cli
from migrate.harness.verification import verify
from migrate.release import Release


def found(verdict):
    return [(hazard.name, hazard.location.line) for hazard in verdict.hazards]


def test_duplicate_indices_are_reported_even_when_the_sides_agree(check):
    verdict = check(
        """
        import torch
        i, values = torch.zeros(3).long(), torch.Tensor([1, 2, 3])
        a = torch.zeros(4)
        a[i] = values
        a.index_put_((i,), values)
        a.index_copy_(0, i, values)
        a.scatter_(0, i, values)
        a[[3, -1]] = values[:2]
        a[i] = torch.ones(3)
        a[i] = 5
        a[torch.LongTensor([0, 1, 2])] = values
        a.index_add_(0, i, values)
        a.scatter_(0, i, 1.0)
        print(a)
        """
    )
    assert verdict.exit_code == 0
    assert found(verdict) == [("duplicate-index", line) for line in range(4, 9)]
    assert "apply --select duplicate-index" in verdict.hazards[0].advice


def test_duplicate_indices_on_a_line_that_fails_today(check):
    program = (
        "import torch\nA, i = torch.zeros(2, 2, 2), torch.zeros(150).long()\nA[i, i, i] = torch.arange(150)\nprint(A)"
    )
    verdict = check(program, release="0.4.0")
    assert (verdict.exit_code, found(verdict)) == (1, [("duplicate-index", 3)])


def test_empty_layers_and_tensors_point_at_the_line_that_built_them(check):
    verdict = check(
        """
        import torch
        layer = torch.nn.Conv2d(3, 3 // 4, 1)
        hits = torch.zeros(3).nonzero()
        print(1)
        hits[0]
        """
    )
    assert found(verdict) == [("empty-layer", 2), ("empty-index", 3)]


def test_reads_of_uninitialised_memory(check):
    verdict = check(
        """
        import torch
        x = torch.ones(3, 4)
        read = torch.Tensor(3, 4)
        half = x.new(3, 4)
        half[:2] = 1
        weight = torch.nn.Parameter(torch.FloatTensor(4, 2))
        grown = torch.ones(2).resize_(5)
        shown = torch.LongTensor(2)
        print((read + x).sum(), half.double().sum(), x.mm(weight).sum(), grown.sum(), shown)
        """
    )
    assert verdict.exit_code == 0
    assert found(verdict) == [("uninitialised-memory", line) for line in (3, 4, 6, 7, 8)]


def test_memory_that_is_written_first_is_no_hazard(check):
    verdict = check(
        """
        import torch
        x = torch.ones(3, 4)
        rows = torch.Tensor(3, 4).cuda()
        for row in range(3):
            rows[row] = row
        half = x.new(3, 4)
        half[:2] = 1
        out, through_numpy = torch.FloatTensor(3, 4), torch.Tensor(2)
        torch.add(x, x, out=out)
        through_numpy.numpy()[:] = 1
        layer = torch.nn.Linear(4, 2); noise = torch.Tensor(3, 4).normal_()
        print(rows.sum(), half[:2].sum(), out.sum(), through_numpy, layer(noise), torch.Tensor(2).zero_())
        print(torch.Tensor(4).copy_(x[0]), torch.zeros_like(torch.Tensor(2)), torch.nn.init.eye_(torch.Tensor(2, 2)))
        """
    )
    assert (verdict.exit_code, found(verdict)) == (0, [])


def test_the_codemod_removes_the_duplicate_index_hazard(write, forked):
    program = "import torch\nA, i = torch.zeros(2, 2), torch.zeros(9).long()\nA[i, i] = torch.arange(9.0)\nprint(A)\n"
    before, after = write("before", program), write("after", program)
    CliRunner().invoke(cli, ["apply", str(after), "--from", "0.4", "--select", "duplicate-index"])
    verdict = verify(before, after, Release.V0_4_1, ["python main.py"], devices=["cpu"])
    assert (verdict.exit_code, found(verdict)) == (0, [])
    assert verdict.coverage.executed > 0


def test_tf32_is_reported_until_the_port_turns_it_off(write, forked):
    program = "import torch\nnet = torch.nn.Conv1d(1, 1, 1).cuda()\nprint(net(torch.ones(1, 1, 2).cuda()).size())\n"
    before, after = write("before", program), write("after", program)
    assert found(verify(before, after, Release.V0_4_1, ["python main.py"], devices=["simulated"])) == [("tf32", 3)]
    CliRunner().invoke(cli, ["apply", str(after), "--from", "0.4", "--select", "tf32"])
    verdict = verify(before, after, Release.V0_4_1, ["python main.py"], devices=["simulated"])
    assert (verdict.exit_code, found(verdict)) == (0, [])
