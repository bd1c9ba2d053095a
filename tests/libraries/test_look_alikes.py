"""What only resembles a changed name of pandas, h5py, PyYAML or the standard library, and libraries that are not known."""

import pytest

from tests.support import Migrated


def migrated(text):
    return Migrated({"main.py": text + "\n"}, "0.4")


@pytest.mark.parametrize(
    "text",
    [
        "import pandas\nrows = []\nrows.append(1)",
        "import pandas, numpy as np\nrows = np.append([1], [2])",
        "import pandas\nclass A:\n    ix = [1]\n    def as_matrix(self): pass\ndef f(a): return a.ix[0], a.as_matrix()",
        "import pandas as pd\nbest = pd.read_csv('a').values.argmax()",
        "import pandas as pd\ntable = pd.read_csv('a')\ntable.loc[0, 'a'] = 1\ntable['b'] = 2",
        "def f(table): return table.ix[0]",
        "import h5py\ndef f(node): return node.value",
        "import h5py\nx = h5py.File('a')['x'][:]",
        "import yaml\nx = yaml.load('1', yaml.SafeLoader), yaml.safe_load('1')",
        "import random\nx = random.sample(range(9), 2), random.randint(0, 9)",
        "def rows(reader):\n    next(reader)\n    yield from reader",
        "import torch.utils.data\nloader = torch.utils.data.DataLoader([1], num_workers=0)",
    ],
)
def test_it_is_left_alone(text):
    result = migrated(text)
    assert (result.text, result.findings) == (text + "\n", [])


def test_unknown_libraries_are_named_once():
    result = Migrated({"a.py": "import cv2, os, numpy, b\n", "b.py": "import cv2\nfrom nltk import tree\n"}, "0.4")
    [finding] = result.findings
    assert finding.status == "note" and "uses cv2, nltk;" in finding.message


def test_gyms_breaks_are_one_review():
    result = migrated("import gym\nenv = gym.make('a')\nenv.seed(1)\nx = env.reset()\nx, reward, done, _ = env.step(0)")
    [message] = [finding.message for finding in result.findings if finding.status == "review"]
    assert all(name in message for name in ("seed", "reset", "step"))


def test_a_guarded_script_gets_only_a_note_about_forking():
    result = migrated(
        "import torch.utils.data\nif __name__ == '__main__':\n    torch.utils.data.DataLoader([1], num_workers=2)"
    )
    assert (result.rules("fixed"), result.rules("note")) == (set(), {"forked-workers"})


def test_two_arguments_can_be_added_to_an_empty_call():
    assert (
        "TSNE(init='random', learning_rate=200.0)" in migrated("from sklearn.manifold import TSNE\nx = TSNE(), ''").text
    )
