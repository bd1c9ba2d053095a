import pytest

IMPORTS = "from setuptools import Extension\nfrom torch.utils.cpp_extension import CUDAExtension, load\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("flags = ['-std=c++11']", "flags = []"),
        ("load('op', files, extra_cflags=['-std=c++14', '-O3'])", "load('op', files, extra_cflags=['-O3'])"),
        ("flags = ['-O3', '--std=c++11']", "flags = ['-O3']"),
        ("flags = ['-arch=sm_35', '-O3', '-arch', 'sm_52', '-g']", "flags = ['-O3', '-g']"),
        ("flags = ['-gencode=arch=compute_61,code=sm_61', '-gencode arch=compute_75,code=sm_75']", "flags = []"),
        (
            "flags = [\n    '-O3',\n    '-gencode', 'arch=compute_50,code=sm_50',  # Maxwell\n"
            "    '-gencode', 'arch=compute_70,code=compute_70'\n]",
            "flags = [\n    '-O3',\n    # Maxwell\n]",
        ),
        ("flags = ['-O3',\n         '-std=c++11']", "flags = ['-O3',\n         ]"),
        ("flags = []\nflags.append('-std=c++11')\nprint(flags)", "flags = []\nprint(flags)"),
    ],
)
@pytest.mark.parametrize("release", ["0.4", None])
def test_dead_flags_go(apply, before, after, release):
    outcome = apply({"setup.py": f"{IMPORTS}{before}\n"}, release)
    assert (outcome.text, outcome.reported) == (f"{IMPORTS}{after}\n", [])


@pytest.mark.parametrize(
    "text",
    [
        IMPORTS + "flags = ['-std=c++17', '-gencode', 'arch=compute_80,code=sm_80']  # was -std=c++11",
        IMPORTS + "flags = ['-gencode=arch=compute_70,code=sm_70', '-gencode=arch=compute_90,code=sm_90']",
        IMPORTS + "Extension('plain', ['plain.cpp'], extra_compile_args=['-std=c++11'])",
        IMPORTS + "names = ['sm_50', 'compute_50']",
        "import torch\nflags = ['-std=c++11', '-arch=sm_35']",
    ],
)
def test_look_alikes(apply, text):
    outcome = apply({"setup.py": text}, release=None)
    assert (outcome.text, outcome.findings) == (text, [])


@pytest.mark.parametrize(
    "line", ["flag = '-std=c++11'", "flags = '-O3 -std=c++11'.split()", "f = ('-g', '-arch=sm_35')"]
)
def test_a_flag_that_cannot_be_taken_out_is_reported(apply, line):
    outcome = apply({"setup.py": IMPORTS + line})
    assert outcome.text == IMPORTS + line
    assert [(finding.rule, finding.line) for finding in outcome.reported] == [("build-flags", 3)]
