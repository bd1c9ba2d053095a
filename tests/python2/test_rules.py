import subprocess
import sys

import pytest

from codemods import all_rules

SEED = "print 'old'\n"
RULES = [rule for rule in all_rules() if rule.language == "python2"]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_example(project, rule):
    findings = project.write({"main.py": f"{SEED}{rule.before}\n"}).apply()["findings"]
    assert any(finding["rule"] == rule.name and finding["status"] == "fixed" for finding in findings)
    text = project.read("main.py")
    assert text.endswith(rule.after + "\n")
    exec(text, {})


@pytest.mark.parametrize(
    "code",
    [
        "print('a', 1)\nprint()\nprint(('a', 1))\n",
        "import torch\norder = torch.rand(3).sort(0, descending=True)\nvalues = torch.rand(3).sort()\n",
        "def f(x, n):\n    return float(x) / n, 1. / n, x / 2.0, 'a/b'\n",
        "total = 0\nfor i in range(3):\n    total += 0.5\nmean = total / 3\n",
        "for a, b in zip([1], map(str, [2])):\n    c = sum({}.values())\n",
        "try:\n    import cPickle as pickle\nexcept ImportError:\n    import pickle\n",
        "import sys\ntext = unicode if sys.version_info[0] == 2 else str\n",
        "import six\nfrom six.moves import xrange\nitems = six.iteritems({}), xrange(2)\n",
        "class Alphabet(object):\n    def iteritems(self):\n        return []\ndef f(a):\n    return a.iteritems()\n",
        "n = 7 / 2  # torch-migrate: ignore[python2-division]\n",
    ],
)
def test_look_alikes_stay(project, code):
    assert project.write({"main.py": SEED + code}).reviews() == []
    assert project.read("main.py") == "print('old')\n" + code


def test_a_long_octal(project):
    project.write({"main.py": "print 0755L, 00\n"}).apply()
    assert project.output("main.py") == "493 0\n"


def test_true_division_that_was_asked_for_stays(project):
    project.write({"main.py": "from __future__ import division\nprint 7 / 2\n"}).apply()
    assert project.output("main.py") == "3.5\n"


def test_arrays_of_unknown_type_divide_as_they_did(project):
    code = "import numpy as np\nfor text in 'np.array([7])', 'np.array([7.])':\n    print eval(text) / 2\n"
    project.write({"main.py": code}).apply()
    assert project.output("main.py") == "[3]\n[3.5]\n"


def test_undecided_divisions_share_one_finding(project):
    [review] = project.write({"main.py": SEED + "def f(a, b):\n    a /= b\n    return a / b\n"}).reviews()
    assert (review["line"], "main.py:4" in review["message"]) == (3, True)


def test_a_leaked_comprehension_variable_is_reported(project):
    code = "i = 0\nsquares = [i * i for i in range(3)]\nprint i\nmore = [k for k in squares]\nk = 1\nprint k\n"
    assert [(review["rule"], review["line"]) for review in project.write({"main.py": code}).reviews()] == [
        ("python2-lists", 3)
    ]


def test_lines_after_a_conversion_that_adds_one(project):
    code = "def f((a, b)):\n    return a\n\nprint f((1, 2))\nx = xrange(2)\n"
    findings = project.write({"main.py": code}).apply()["findings"]
    assert [(f["line"], f["column"]) for f in findings if f["rule"] == "python2-names"] == [(5, 5)]


def test_comments_strings_and_a_declared_encoding_stay(project):
    code = "# coding: latin-1\nif 1:\n\tprint 'é',  # é\n        text = '''\n\tkept'''\nprint ur'\\d\\u00e9', text"
    project.write({"main.py": code.encode("latin-1")}).apply()
    assert (project.root / "main.py").read_bytes().decode("latin-1") == (
        "# coding: latin-1\nif 1:\n        print('é', end=' ')  # é\n        text = '''\n\tkept'''\nprint('\\\\d\\u00e9', text)"
    )


def test_a_file_that_is_valid_in_no_python_is_a_review(project):
    [review] = project.write({"main.py": SEED, "broken.py": "print 'a'\nx = (1 2)\n"}).reviews()
    assert (review["rule"], review["path"]) == ("invalid-syntax", "broken.py")


def test_without_the_syntax_rule_the_file_stays(project):
    [review] = project.write({"main.py": "print xrange(2)\n"}).reviews("--ignore", "python2-syntax")
    assert (review["rule"], project.read("main.py")) == ("invalid-syntax", "print xrange(2)\n")


def test_a_module_that_is_also_a_script_imports_both_ways(project):
    files = {
        "main.py": "import pkg.tool\nprint pkg.tool.NAME\n",
        "pkg/__init__.py": "",
        "pkg/names.py": "NAME = 'n'\n",
        "pkg/tool.py": "from names import NAME\nif __name__ == '__main__':\n    print NAME\n",
    }
    project.write(files).apply()
    assert project.output("main.py") == project.output("pkg/tool.py") == "n\n"


def test_scripts_beside_a_stray_init_keep_their_imports(project):
    project.write({"__init__.py": "", "main.py": "import a\nprint a.b.X\n", "a.py": "import b\n", "b.py": "X = 1\n"})
    project.apply()
    assert (project.read("a.py"), project.output("main.py")) == ("import b\n", "1\n")


def test_python_3_does_not_import_the_library(project):
    project.write({"main.py": "import torch\nprint('%d' % 1)\n"})
    code = "import sys; from migrate.cli import cli; cli(['check', '.'], standalone_mode=False)"
    probe = f"import atexit, sys; atexit.register(lambda: print('fissix' in sys.modules)); {code}"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout.endswith("False\n")
