"""Which files count as Python 2 shows in what becomes of `7 / 2`."""

import pytest

RATIO = "RATIO = 7 / 2\n"
OLD = "print 'old'\n"


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": "import ratio\n" + OLD},
        {"main.py": "import a\n" + OLD, "a.py": "import b\n", "b.py": "import a, ratio\n"},
        {"main.py": "import sys\nsys.path.append('..')\nimport lib.x\n" + OLD, "lib/x.py": "import ratio\n"},
        {"a.py": OLD, "b.py": OLD},
    ],
)
def test_python_2(project, files):
    project.write({"ratio.py": RATIO, **files}).apply()
    assert project.read("ratio.py") == "RATIO = 7 // 2\n"


def test_a_file_that_imports_python_2_is_python_2(project):
    project.write({"main.py": "import old\n" + RATIO, "old.py": OLD}).apply()
    assert "7 // 2" in project.read("main.py")


def test_a_file_that_is_named_alone_is_judged_with_its_project(project):
    project.write({"ratio.py": RATIO, "main.py": "import ratio\n" + OLD}).apply(paths=["ratio.py"])
    assert (project.read("ratio.py"), project.read("main.py")) == ("RATIO = 7 // 2\n", "import ratio\n" + OLD)


@pytest.mark.parametrize(
    "files",
    [
        {"old.py": OLD},
        {"main.py": "import ratio\n", "tools/old.py": OLD},
        {f"vendored/{name}.py": OLD for name in "abc"},
        {"a.py": OLD, "b.py": OLD, "c.py": OLD, "new.py": "f'{1}'\n"},
        {"main.py": "import ratio\nprint\nprint(1),\n"},
        {"other.py": "steps = xrange(2)\n"},
    ],
)
def test_python_3_beside_python_2(project, files):
    assert project.write({"ratio.py": RATIO, **files}).reviews() == []
    assert project.read("ratio.py") == RATIO


@pytest.mark.parametrize(
    "files",
    [
        {"ratio.py": RATIO, "main.py": "import ratio\n", "tools/old.py": "import ratio\n" + OLD},
        {"ratio.py": RATIO + "def unused():\n    return xrange(2)\n"},
        {"ratio.py": RATIO + "import sys\ndef fail():\n    print >>sys.stderr, 'no'\n"},
        {"ratio.py": RATIO + "print('ratio', RATIO)\n", "main.py": "import ratio\n" + OLD},
    ],
)
def test_where_it_can_be_either_the_division_is_reported_and_stays(project, files):
    [review] = project.write(files).reviews()
    assert (review["rule"], review["likely_edit"]) == ("python2-division", "7 // 2")
    assert project.read("ratio.py").startswith(RATIO)


def test_a_fraction_that_would_be_zero_is_not_taken_on_trust(project):
    [review] = project.write({"main.py": "import rates\n" + OLD, "rates.py": "THIRD = 1 / 3\n"}).reviews()
    assert (review["rule"], project.read("rates.py")) == ("python2-division", "THIRD = 1 / 3\n")


def test_where_it_can_be_either_what_would_raise_is_fixed(project):
    pytest.importorskip("torch")
    code = "items = map(abs, xrange(5))\nhalf = len(items) / 2\nprint(items[:half])\n"
    project.write({"main.py": code})
    before = project.tool("run", "--from", "0.3", "main.py")
    project.apply()
    assert project.output("main.py") == before == "[0, 1]\n"


def test_a_package_that_imports_its_modules_by_bare_name_ran_on_python_2(project):
    files = {"main.py": "from nets import *\nprint(small())\n", "nets/tiny.py": "def small():\n    return 1\n"}
    project.write(files | {"nets/__init__.py": "from tiny import *\n"}).apply()
    assert project.read("nets/__init__.py") == "from .tiny import *\n"


@pytest.mark.parametrize(("readme", "reviews"), [("Needs Python 2.7", 1), ("Python 2.7 or 3.6", 0), ("Python 3", 0)])
def test_a_readme_that_names_python_2_is_evidence(readme, reviews, project):
    assert len(project.write({"README.md": readme, "src/rates.py": "THIRD = 1 / 3\n"}).reviews()) == reviews
