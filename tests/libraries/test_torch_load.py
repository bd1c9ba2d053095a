import os
import shutil

import pytest
import torch

from tests.support import FIXTURES, RULES, migrated, run

ONLY = [RULES["torch-load"]]
OPTIONS = "import argparse\nargs = argparse.ArgumentParser().parse_args([])\nnet = nn.Linear(1, 1)\n"


@pytest.mark.parametrize(
    "code",
    [
        "def f(path): return torch.load(path)",
        "torch.save({'epoch': 1, 'net': net.state_dict()}, 'a')\nsaved = torch.load('a')",
        "torch.save({'args': args}, 'a')\nnet.load_state_dict(torch.load('b'))",
        "torch.save(net, 'a')\nsaved = torch.load('b')\nnet.load_state_dict(saved['net'])",
        "import dill\ntorch.load('a', pickle_module=dill).eval()",
    ],
)
def test_nothing_is_said_where_nothing_suggests_a_need(code):
    result = migrated(OPTIONS + code, rules=ONLY)
    assert (result.body, result.rules("review")) == (OPTIONS + code, set())


@pytest.mark.parametrize(
    "content", ["args", "np.mean([0.5])", "np.ones(2, 'uint8')", "[np.array(['a']), args]", "np.arange(3).max()"]
)
def test_what_the_project_saves_is_allowed_by_name(content, project):
    code = f"def keep(state): torch.save(state, 'a')\nstate = {{'it': {content}}}\nkeep(state)\nback = torch.load('a')"
    result = migrated(OPTIONS + code, rules=ONLY)
    variables = run(result.text)
    assert repr(variables["back"]) == repr(variables["state"])
    assert "weights_only" not in result.text


def test_any_other_class_is_still_refused(project):
    torch.save({"it": os.DirEntry}, "a")
    code = "def keep(): torch.save({'args': args, 'best': np.ones(1)}, 'a')\nback = torch.load('a')"
    with pytest.raises(Exception, match="Weights only load failed"):
        run(migrated(OPTIONS + code, rules=ONLY).text)


@pytest.mark.parametrize(
    "code",
    [
        "torch.load('a').cpu().eval()",
        "saved = torch.load('a')\nmodel = saved['net']\nmodel(1)",
        "torch.save(net, 'a')\nback = torch.load('a')",
        "class Corpus: pass\ntorch.save(Corpus(), 'a')\nback = torch.load('a')",
    ],
)
def test_trusting_the_file_is_only_offered(code):
    result = migrated(OPTIONS + code, rules=ONLY)
    [finding] = [finding for finding in result.findings if finding.status == "review"]
    assert "weights_only" not in result.text
    assert ("rebuilt(torch.load" in result.text) == ("convert" in finding.message) == ("Corpus" not in code)
    assert "weights_only=False" in finding.likely_edit


TRACED = {
    "network.py": """
        import torch

        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer, self.squash = torch.nn.Linear(1, 1), torch.nn.functional.relu
    """,
    "make.py": """
        import collections, fractions, torch, network
        torch.save(eval('network.Net()'), 'model.pt')
        torch.save(eval('collections.defaultdict(int, a=1)'), 'counts.pt')
        torch.save(eval('fractions.Fraction(1, 2)'), 'foreign.pt')
    """,
    "allowed.py": """
        import torch
        with open('model.pt', 'rb') as file:
            model = torch.load(file)
        released = torch.load('0.3.1-state.pt')
        print(type(model).__name__, len(released) > 2)
    """,
    "doubted.py": """
        import torch
        counts = torch.load('counts.pt')
        foreign = torch.load('foreign.pt')
    """,
    "main.py": "import make, allowed, doubted",
}


def test_a_run_shows_the_classes_in_a_file(project):
    shutil.copy(FIXTURES / "checkpoints/0.3.1-state.pt", ".")
    project.write(TRACED).tool("run", "--from", "0.3", "--allow", "fractions", "--trace", "trace.json", "main.py")
    reviews = project.reviews("--trace", "trace.json")
    assert [(review["path"], review["line"]) for review in reviews] == [("doubted.py", 2), ("doubted.py", 3)]
    assert "fractions.Fraction" in reviews[1]["message"]
    assert "weights_only" not in project.read("allowed.py") + project.read("doubted.py")
    assert project.output("-c", "import make, allowed") == "Net True\n"


def test_a_run_of_a_save_tells_what_a_load_that_did_not_run_needs(project):
    text = """
        import sys, numpy, torch
        if sys.argv[1:]:
            print(torch.load('last.pt')['best'])
        torch.save({'best': eval('numpy.float32(0.5)')}, 'last.pt')
    """
    project.write({"main.py": text}).tool("run", "--from", "0.3", "--trace", "trace.json", "main.py")
    assert not project.reviews("--trace", "trace.json")
    assert project.output("main.py", "resume") == "0.5\n"
