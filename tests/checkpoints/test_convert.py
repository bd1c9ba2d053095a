"""`convert`, on files that the real PyTorch 0.3.1 wrote."""

import argparse
import collections
import fractions
import io
import json
import os
import pickle
import shutil
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch

from migrate.differences.helpers.checkpoints import rebuilt
from migrate.legacy.checkpoints import conversion
from tests.support import FIXTURES

WHOLE = FIXTURES / "checkpoints/whole"
EXPECTED = json.loads((WHOLE / "expected.json").read_text())
EVALUATE = """
    import json, sys
    import numpy as np
    import torch
    from torch.autograd import Variable

    for path in sys.argv[1:]:
        model, optimizer = torch.load(path)
        model.eval()
        scores, loss = model(Variable(torch.from_numpy(np.random.RandomState(0).randn(2, 1, 4, 4)).float()))
        print(json.dumps([scores.data.tolist(), float(loss)]))
        assert model.words.weight is model.head.module.weight and model.words.padding_idx is None
        before = model.words.weight.data.clone()
        loss.backward()
        optimizer.step()
        assert not torch.equal(before, model.words.weight.data)
"""


def converted(project, source, *options):
    result = project.invoke("convert", str(source), "new.pt", *options)
    assert result.exit_code == 0, result.output
    return torch.load("new.pt")


def refused(project, source, *options):
    before = sorted(os.listdir())
    result = project.invoke("convert", str(source), "new.pt", *options)
    assert (result.exit_code, sorted(os.listdir())) == (2, before)
    assert "Traceback" not in result.output
    return " ".join(result.output.split())


def save_as_old(content, path="old.pt"):
    torch.save(content, path, _use_new_zipfile_serialization=False)
    return path


def assert_old_results(output, count):
    assert len(output.splitlines()) == count
    for scores, loss in map(json.loads, output.splitlines()):
        np.testing.assert_allclose(scores, EXPECTED["scores"], rtol=1e-4, atol=1e-5)
        assert loss == pytest.approx(EXPECTED["loss"], rel=1e-4)


def test_a_whole_model_gives_the_old_results_under_run_and_after_apply(project):
    for name in ("network.py", "model.pt"):
        shutil.copy(WHOLE / name, ".")
    project.write({"main.py": EVALUATE})
    notes = project.invoke("check", ".", "--from", "0.3").output
    assert "model.pt holds a whole model" in notes

    assert project.invoke("convert", "model.pt").exit_code == 0
    assert Path("model.pt").read_bytes() == (WHOLE / "model.pt").read_bytes()
    both = ("main.py", "model.pt", "model.converted.pt")
    assert_old_results(project.tool("run", "--from", "0.3", "--trace", "trace.json", *both), 2)

    [review] = [each for each in project.reviews("--trace", "trace.json") if each["rule"] == "torch-load"]
    assert "torch-migrate convert model.pt" in review["message"]
    assert "weights_only" not in project.read("main.py")
    assert_old_results(project.output("main.py", "model.converted.pt"), 1)


def test_a_plain_load_gives_state_dicts_and_no_code_of_the_project_runs(project):
    project.write({"network.py": "print 'Python 2'\n" + (WHOLE / "network.py").read_text()})
    weights, optimizer_state = converted(project, WHOLE / "model.pt")
    assert weights["memory.weight_hh_l0_reverse"].shape == (12, 3)
    parameters = [
        torch.zeros_like(optimizer_state["state"][at]["exp_avg"]) for at in range(len(optimizer_state["state"]))
    ]
    optimizer = torch.optim.Adam(parameters)
    optimizer.load_state_dict(optimizer_state)
    assert [int(state["step"]) for state in optimizer.state.values()] == [1] * len(parameters)


def test_torchvisions_densenet_loads_whole_or_by_its_keys(project):
    models = pytest.importorskip("torchvision.models")
    saved = converted(project, WHOLE / "densenet.pt")
    fresh = [models.DenseNet(growth_rate=2, block_config=(2,), num_init_features=2, num_classes=2) for _ in range(2)]
    fresh[0].load_state_dict(saved)
    os.remove("new.pt")
    fresh[1].load_state_dict(converted(project, WHOLE / "mixed.pt")["state_dict"])
    photos = torch.from_numpy(np.random.RandomState(0).randn(1, 3, 28, 28)).float()
    for model in (*fresh, rebuilt(saved)):
        np.testing.assert_allclose(model.eval()(photos).detach(), EXPECTED["densenet"], rtol=1e-4, atol=1e-5)


def test_what_a_gpu_saved_beside_the_weights(project):
    saved = converted(project, WHOLE / "mixed.pt")
    assert (saved["args"].lr, vars(saved["args"]), saved["best"]) == (0.5, {"lr": 0.5}, 0.25)
    assert saved["nothing"].shape == (0,)
    assert saved["variable"].requires_grad and saved["steps"].tolist() == [3]
    assert saved["part"].data_ptr() == saved["row"][2:].data_ptr()
    assert {state["step"] for state in saved["optimizer"]["state"].values()} == {1}
    saved = rebuilt(saved)
    assert (repr(saved["mean"]), repr(saved["names"])) == (repr(np.arange(3.0)), repr(np.array(["a", "bc"])))
    assert (saved["counts"]["a"], saved["counts"]["b"]) == ([1], [])


@pytest.mark.parametrize("name", ["0.3.1-state.pt", "0.4.1-state.pt", "python2.pt"])
def test_recorded_files_hold_the_same(name, project):
    def comparable(value):
        value = vars(value) if hasattr(value, "lr") else value
        if isinstance(value, dict):
            return {key: comparable(each) for key, each in value.items()}
        return value.tolist() if hasattr(value, "tolist") else value

    path = FIXTURES / "checkpoints" / name
    old = torch.load(path, weights_only=False, encoding="latin1")
    assert comparable(rebuilt(converted(project, path))) == comparable(old)


def test_containers_come_back(project):
    ring = collections.deque([1, 2], maxlen=2)
    content = [ring, ring, frozenset([1]), range(3), b"", b"\xff", {np.int64(1): Path("a")}, {int: 1}, torch.tanh]
    content += [torch.FloatTensor, np.float32, argparse.Namespace(items=1), collections.Counter("aa"), {(1, 2)}]
    back = rebuilt(converted(project, save_as_old(content)))
    assert back == content and back[0] is back[1] and back[0].maxlen == 2


def test_the_tar_format(project):
    def pickled(*values):
        return b"".join(pickle.dumps(value, 2) for value in values)

    storages = pickled(1) + b"\x80\x02(K\x07X\x03\x00\x00\x00cpuctorch\nFloatStorage\nt." + struct.pack("<q2f", 2, 1, 2)
    members = {
        "storages": storages + pickled([]),
        "tensors": pickled(1, (8, 7, None)) + struct.pack("<4q", 1, 2, 1, 0),
        "pickle": b"\x80\x02}X\x01\x00\x00\x00wX\x01\x00\x00\x008Qs.",
    }
    with tarfile.open("old.tar", "w", format=tarfile.PAX_FORMAT) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert converted(project, "old.tar")["w"].tolist() == [1, 2]


class Calls:
    def __init__(self, function, *args):
        self.call = function, args

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (Calls(os.mkdir, "made"), "mkdir"),
        (Calls(torch.save, 1, "made"), "torch.serialization.save"),
        (Calls(torch.nn.functional.relu, 1), "torch.nn.functional.relu"),
        (Calls(np.save, "made", 1), "numpy.save"),
        (Calls(torch._C.PyTorchFileWriter, "made"), "PyTorchFileWriter"),
        (Calls(getattr, torch.ones(1), "numpy"), "getattr"),
        (fractions.Fraction(1, 2), "fractions.Fraction"),
    ],
)
def test_anything_else_is_refused_by_name(content, name, project):
    message = refused(project, save_as_old(content))
    assert name in message and "--allow" in message


def test_what_the_user_allows_must_also_be_allowed_where_it_is_loaded(project):
    converted(project, save_as_old(fractions.Fraction(1, 2)), "--allow", "fractions")
    with pytest.raises(pickle.UnpicklingError, match=r"fractions\.Fraction is refused"):
        rebuilt(torch.load("new.pt"))
    with torch.serialization.safe_globals([fractions.Fraction]):
        assert rebuilt(torch.load("new.pt")) == fractions.Fraction(1, 2)


@pytest.mark.parametrize("name", ["os:mkdir", "torch:save", "torch.nn.modules.module:Union", "torch.nn.init:warnings"])
def test_a_recipe_is_held_to_the_same_names(name):
    part = collections.OrderedDict()
    part._recipe_v1 = ("name", name)
    with pytest.raises(pickle.UnpicklingError, match="is refused"):
        rebuilt(part)


def test_a_class_that_the_project_lacks_is_named(project):
    message = refused(project, WHOLE / "model.pt")
    assert "network.Network" in message and "--root" in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "git lfs pull"),
        (b"<!DOCTYPE html><html>", "web page"),
        (pickle.dumps([1]), "not written by torch.save"),
        *(((WHOLE / "mixed.pt").read_bytes()[:end], "cut short") for end in (5, 100, 2000, -300, -1)),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_bad_file_gets_a_clear_error(content, words, project):
    assert words in refused(project.write({"old.pt": content}), "old.pt")


def test_nothing_is_overwritten(project):
    save_as_old([1])
    os.symlink("elsewhere.pt", "link.pt")
    content = Path("old.pt").read_bytes()
    for new in ("old.pt", "link.pt"):
        result = project.invoke("convert", "old.pt", new)
        assert result.exit_code == 2 and "never overwritten" in result.output
    assert (sorted(os.listdir()), Path("old.pt").read_bytes()) == (["link.pt", "old.pt"], content)


@pytest.mark.parametrize("spoil", [lambda value: [], lambda value: [-value[0]]])
def test_a_tensor_that_is_lost_or_changed_stops_it(spoil, project, monkeypatch):
    monkeypatch.setattr(conversion.Writer, "plain", lambda self, value: spoil(value))
    assert "did not come back the same" in refused(project, save_as_old([torch.zeros(2)]))


def test_run_refuses_and_explains_as_convert_does(project):
    save_as_old(Calls(os.mkdir, "made"), "calls.pt")
    save_as_old(fractions.Fraction(1, 2), "half.pt")
    program = """
        import torch
        for name in ('calls.pt', 'short.pt', 'half.pt', 'mixed.pt'):
            try:
                saved = torch.load(name, map_location='cpu')
                print(saved if name == 'half.pt' else (saved['nothing'].dim(), saved['variable'][1].size()))
            except RuntimeError as error:
                print(error)
    """
    mixed = (WHOLE / "mixed.pt").read_bytes()
    project.write({"main.py": program, "short.pt": mixed[:-9], "mixed.pt": mixed})
    lines = project.tool("run", "--from", "0.3", "--allow", "fractions.Fraction", "main.py").splitlines()
    assert "mkdir, which is refused" in lines[0] and not os.path.exists("made")
    assert lines[1:] == ["short.pt is damaged or cut short; fetch it again", "1/2", "(0, torch.Size([1]))"]
