"""What `run` absorbs for the libraries ends as an edit that gives the old value, or as a review in its own words."""

import json
import subprocess
import sys

import pytest

from migrate import trace
from tests.libraries.digits import write_mnist
from tests.support import PRELUDE, REPOSITORY, Migrated, run

pytest.importorskip("torchvision")

HEAD = """\
from PIL import Image
from torch.utils.data import DataLoader, sampler
from torchvision import datasets, transforms, utils
def hidden(value): return eval('value')
def pixel(*channels): return torch.Tensor(channels).view(-1, 1, 1)
def values(image): return image.view(-1).tolist()
"""
EDITED = {
    "r = values(hidden(transforms.Normalize([1] * 3, [2] * 3))(pixel(5)))": [2],
    "r = values(hidden(transforms.Normalize([1, 1, 1], [2, 2, 2]))(pixel(5)))": [2],
    "n = transforms.Normalize([1, 3, 5], [2, 2, 2])\nr = [values(hidden(n)(x)) for x in (pixel(5), pixel(5, 5, 5))]": [
        [2],
        [2, 1, 0],
    ],
    "r = values(hidden(transforms.Normalize([1, 1, 1], [2, 2, 2]))(pixel(5, 5, 5, 5)))": [2, 2, 2, 5],
    "r = values(hidden(transforms.Normalize([1], [2]))(pixel(5, 5, 5)))": [2, 5, 5],
    "stored = pixel(5)[None]\nhidden(transforms.Normalize([1], [2]))(stored[0])\nr = values(stored)": [2],
    "d = hidden(datasets.MNIST('.'))\nd.train_labels = d.train_labels[1:]\nr = d[0][1]": 2,
    "r = np.array(hidden(Image.fromarray(np.uint8([[0, 0, 9, 9]]))).resize((2, 1))).tolist()": [[0, 9]],
    "r = int(Image.ANTIALIAS), int(Image.CUBIC)": [1, 3],
    "d = hidden(DataLoader([1, 2]))\nd.dataset = [3, 4, 5]\nr = [x.tolist() for x in d]": [[3], [4]],
    "r = [x.tolist() for x in DataLoader([1, 2, 3], hidden(4) / 2, drop_last=hidden(1))]": [[1, 2]],
    "r = [{7: 'a'}[i] for i in sampler.SubsetRandomSampler(hidden(torch.LongTensor([7])))]": ["a"],
    "np.save('o.npy', {1: 2})\nr = hidden(np.load('o.npy')).item()[1]": 2,
    "np.savez('o.npz', a={1: 2})\nr = hidden(np.load('o.npz'))['a'].item()[1]": 2,
    "r = np.linspace(0, 1, hidden(4) / 2).tolist()": [0, 1],
    "r = np.stack(hidden(iter([[1], [2]]))).tolist()": [[1], [2]],
    "r = np.sum(hidden(n for n in (1, 2)))": 3,
    "r = np.math.factorial(3) + np.row_stack([[1]]).item()": 7,
}
REVIEWED = {
    "r = list(sampler.RandomSampler(hidden([])))": "empty data set",
    "d = datasets.MNIST('.')\nd.test_labels = [9]\nr = d[0][1]": "apart from the split in use",
    "r = values(transforms.functional.normalize(pixel(5, 5), [1], [2]))": "paired channels with means",
    "r = values(utils.make_grid(pixel(1), **hidden({'range': (0, 1)})))": "value_range",
    "r = len(np.random.permutation(hidden([[1], [2, 3]])))": "dtype=object",
}
UNCHANGED = [
    "r = values(transforms.Compose([transforms.ToTensor(), transforms.Normalize([0], [1])])(Image.new('L', (1, 1))))",
    "np.save('n.npy', [1])\nr = int(np.load('n.npy')[0])",
    "r = hidden(Image.new('P', (4, 4))).resize((2, 2)).size",
]
SNIPPETS = [*EDITED, *REVIEWED, *UNCHANGED]
DRIVER = f"import json, runpy\nprint(json.dumps([runpy.run_path(f'{{n}}.py')['r'] for n in range({len(SNIPPETS)})]))"


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    write_mnist(folder)
    for number, snippet in enumerate(SNIPPETS):
        (folder / f"{number}.py").write_text(f"{PRELUDE}{HEAD}{snippet}\n")
    (folder / "all.py").write_text(DRIVER)
    command = [sys.executable, REPOSITORY / "torch_migrate.py", "run", "--from", "0.3", "--trace", "t.json", "all.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder, json.loads(done.stdout), trace.read(folder / "t.json").files


def after_a_run(traced, snippet):
    folder, results, files = traced
    number = SNIPPETS.index(snippet)
    text = (folder / f"{number}.py").read_text()
    return results[number], Migrated({"main.py": text}, "0.3", traces={"main.py": files[f"{number}.py"]})


@pytest.mark.parametrize("snippet", EDITED)
def test_an_edit_gives_the_old_value(traced, snippet, monkeypatch):
    old, result = after_a_run(traced, snippet)
    monkeypatch.chdir(traced[0])
    assert json.loads(json.dumps(run(result.text)["r"])) == old == EDITED[snippet]
    assert not result.rules("review")


@pytest.mark.parametrize("snippet", REVIEWED)
def test_a_review_says_what_was_relied_on(traced, snippet):
    _, result = after_a_run(traced, snippet)
    assert any(REVIEWED[snippet] in finding.message for finding in result.findings if finding.status == "review")


@pytest.mark.parametrize("snippet", UNCHANGED)
def test_what_is_the_same_today_is_left(traced, snippet):
    _, result = after_a_run(traced, snippet)
    assert result.text.endswith(snippet + "\n")
    assert not result.rules("review")
