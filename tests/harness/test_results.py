"""Written files, printed text, and what a verdict says of its own scope."""

import pytest

from migrate.report.verdict_json import verdict_document
from migrate.report.verdict_text import verdict_text

HEAD = "import pickle, time, numpy as np, torch\nvalues = torch.arange(6.0).view(2, 3) * FACTOR\n"
WRITERS = {
    "pickle": "pickle.dump({'votes': values.numpy(), 'name': 'a'}, open('r.pkl', 'wb'), PROTOCOL)",
    "tensor in a pickle": "pickle.dump([values.tolist(), values.float()], open('r.dat', 'wb'), PROTOCOL)",
    "own class in a pickle": "class Score: pass\ns = Score(); s.best = float(values.max()); pickle.dump(s, open('r.pkl', 'wb'), PROTOCOL)",
    "objects in an array": "np.save('r.npy', {'best': float(values.max()), 'n': [None] * (PROTOCOL > 0)})",
    "archive": "(np.savez if PROTOCOL == 2 else np.savez_compressed)('r.npz', a=values.numpy())",
    "image": "from PIL import Image\nImage.fromarray(values.byte().numpy()).save('r.png', compress_level=PROTOCOL * 3 - 6)",
    "hdf5": "import h5py\nwith h5py.File('r.h5', 'w') as f: f.create_dataset('g/a', data=values.numpy(), compression=PROTOCOL)",
    "large array": "np.save('r.npy', np.concatenate([np.zeros(5_000_000), values.view(-1).numpy()]))",
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_is_compared_by_what_it_holds(check, kind):
    def program(factor, protocol):
        return (HEAD + WRITERS[kind]).replace("FACTOR", factor).replace("PROTOCOL", protocol)

    same = check(program("1", "2"), program("1", "4"))
    assert same.exit_code == 0 and same.comparisons[0].files == 1, verdict_text(same)
    other = check(program("1", "2"), program("2", "2"))
    assert other.exit_code == 1 and other.comparisons[0].difference.kind == "saved", verdict_text(other)


@pytest.mark.parametrize(
    "writer",
    [
        "open('r.bin', 'wb').write(values.numpy().tobytes())",
        "import fractions\npickle.dump(fractions.Fraction(int(values.max())), open('r.pkl', 'wb'))",
    ],
)
def test_a_file_that_cannot_be_read_is_named_in_the_last_line(check, writer):
    verdict = check(*(f"{HEAD}print(1)\n{writer}".replace("FACTOR", factor) for factor in "12"))
    assert verdict_text(verdict).endswith("1 written file was not compared.")
    assert verdict_document(verdict)["scope"]["files_not_compared"][0]["name"].startswith("r.")


def test_a_number_is_left_out_only_if_it_changes_with_the_clock(check):
    program = (
        "import time\nstart = time.time()\nREAD\nprint('error %.3f m, took %.3f s' % (ERROR, time.time() - start))"
    )
    old = program.replace("READ", "").replace("ERROR", "1.25")
    assert check(old, program.replace("READ", "time.time()").replace("ERROR", "1.25")).exit_code == 0
    assert check(old, program.replace("READ", "time.time()").replace("ERROR", "2.5")).exit_code == 1


def test_other_wording_is_listed_and_the_numbers_are_still_compared(check):
    old = "loss, score = 0.25, 3\nprint('Loss: %.4f Acc: %d' % (loss, score))"
    new = "loss, score = 0.25, 3\nprint(f'train loss={loss:.4f} | accuracy={score}')"
    same = check(old, new)
    assert same.exit_code == 0 and "wording" in verdict_text(same)
    assert check(old, new.replace("0.25", "0.26")).exit_code == 1


def test_words_alone_get_a_verdict(check):
    program = "words = ['cat', 'dog']\nprint('decoded:', words[0])"
    assert check(program).exit_code == 0
    assert check(program, program.replace("[0]", "[1]")).exit_code == 1


def test_the_scope_is_stated(check):
    program = """
        import numpy, torch
        def unused(x):
            return x / 2
        print(torch.zeros(5).topk(2)[1])
    """
    verdict = check(program)
    scope, text = verdict.scope, verdict_text(verdict)
    assert scope.identical and scope.executed < scope.statements
    assert [place.name for place in (*scope.functions_not_run, *scope.ties)] == ["unused", "topk"]
    assert "numpy" in scope.same_libraries[0] and "identical" in text.splitlines()[-1]


def test_other_initial_weights_are_a_difference_unless_the_program_sets_its_own(check):
    program = "import torch\nnorm = torch.nn.BatchNorm1d(3)\nOWN\nnorm(torch.randn(4, 3))"
    lost = check(program.replace("OWN", ""))
    assert lost.comparisons[0].difference.causes[0].name == "initial-weights"
    assert check(program.replace("OWN", "norm.weight.data.normal_(1, 0.02)")).exit_code == 0


def test_layers_of_one_shape_may_be_defined_in_another_order(check):
    lines = ["import torch", "a = torch.nn.Linear(3, 3)", "b = torch.nn.Linear(3, 3)", "b(a(torch.ones(1, 3)))"]
    assert check("\n".join(lines), "\n".join(lines[at] for at in (0, 2, 1, 3))).exit_code == 0


def test_a_graph_that_volatile_kept_away_is_a_hazard(check):
    program = "import torch\nnet = torch.nn.Linear(2, 1)\nnet(torch.autograd.Variable(torch.ones(1, 2), volatile=True))"
    verdict = check(program, program.replace(", volatile=True", ""), "0.3")
    assert verdict.exit_code == 0
    assert [(hazard.name, hazard.location.line) for hazard in verdict.hazards] == [("builds-graph", 3)]
