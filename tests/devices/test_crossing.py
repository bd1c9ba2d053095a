"""What a run on the simulated GPU shows to have crossed to the CPU by itself."""

import subprocess
import sys

import pytest

from migrate import trace
from tests.support import PRELUDE, REPOSITORY, RULES, Migrated

NUMPY, MIXED = RULES["gpu-to-numpy"], RULES["mixed-devices"]
HEAD = "x, i = torch.rand(2), torch.LongTensor([1, 0])\ng, j = x.cuda(), i.cuda()\n"
EDITED = {
    NUMPY.before: NUMPY.after,
    MIXED.before: MIXED.after,
    "np.mean([g.sum(), g.max()])": "np.mean([item.cpu() for item in [g.sum(), g.max()]])",
    "np.allclose(g + 1, b=g)": "np.allclose((g + 1).cpu(), b=g.cpu())",
    "np.ones(2)[j]": "np.ones(2)[j.cpu()]",
    "torch.eye(2)[:, j] = 0": "torch.eye(2)[:, j.cpu()] = 0",
}
REVIEWED = {"x += g.sum()": MIXED, "np.mean(eval('[[g], [g]]'))": NUMPY}
UNCHANGED = ["np.array(x)", "np.array(g.cpu())", "g[i], g[j], x[j[0]]", "g * x.sum()"]
SNIPPETS = [*EDITED, *REVIEWED, *UNCHANGED]


@pytest.fixture(scope="module")
def after_a_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crossing")
    names = {snippet: f"snippet{number}.py" for number, snippet in enumerate(SNIPPETS)}
    for snippet, name in names.items():
        (folder / name).write_text(f"{PRELUDE}{HEAD}{snippet}\n")
    (folder / "main.py").write_text("".join(f"import {name[:-3]}\n" for name in names.values()))
    options = ["--from", "0.4", "--device", "simulated", "--trace", "t.json"]
    subprocess.run(
        [sys.executable, REPOSITORY / "torch_migrate.py", "run", *options, "main.py"], cwd=folder, check=True
    )
    files = trace.read(folder / "t.json").files

    def migrate(snippet):
        text = (folder / names[snippet]).read_text()
        return Migrated({"main.py": text}, "0.4", [NUMPY, MIXED], {"main.py": files[names[snippet]]})

    return migrate


@pytest.mark.parametrize("snippet", EDITED)
def test_edited(after_a_run, snippet):
    result = after_a_run(snippet)
    assert result.body == HEAD + EDITED[snippet] and not result.rules("review")


@pytest.mark.parametrize("snippet", REVIEWED)
def test_reviewed(after_a_run, snippet):
    assert after_a_run(snippet).rules("review") == {REVIEWED[snippet].name}


@pytest.mark.parametrize("snippet", UNCHANGED)
def test_left_alone(after_a_run, snippet):
    assert not after_a_run(snippet).findings
