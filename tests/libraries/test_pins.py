import pytest

from migrate.project.pins import old_pins


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("requirements.txt", "torch==0.3.1"),
        ("requirements.txt", "torch >= 0.3, < 0.5"),
        ("requirements.txt", "torch<1.0"),
        ("requirements.txt", "torchvision==0.2.1"),
        ("requirements.txt", "http://download.pytorch.org/whl/cu80/torch-0.3.0.post4-cp27-cp27mu-linux_x86_64.whl"),
        ("environment.yml", "  - pytorch=0.4.0=py36_cuda9"),
        ("Pipfile", 'torch = "==0.4.1"'),
        ("setup.py", "setup(install_requires=['torch==0.4.1'])"),
        ("Dockerfile", "FROM pytorch/pytorch:0.4_cuda9_cudnn7"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pin_is_found(tmp_path, name, line, encoding):
    (tmp_path / name).write_bytes(f"# packages\r\n{line}\r\n".encode(encoding))
    assert [(pin.path.name, pin.line) for pin in old_pins([tmp_path], {})] == [(name, 2)]


def test_others_are_not(tmp_path):
    lines = ["torch>=0.4", "torch==2.0.1", "torch<1.13", "torchvision==0.21.0", "torchnet==0.0.4", "# torch==0.3.1"]
    (tmp_path / "requirements.txt").write_text("\n".join([*lines, "efficientnet-pytorch==0.4.0", "torchtext==0.2.3"]))
    assert list(old_pins([tmp_path], {})) == []


FROZEN = """\
# frozen in 2018
http://download.pytorch.org/whl/cu80/torch-0.3.0.post4-cp36-cp36m-linux_x86_64.whl
torchvision==0.2.0  # transforms
gym[atari]==0.10.5
kiwisolver==1.0.1
opencv-python==3.4.0.12
numpy>=1.13,<1.15
Pillow[xmp] == 5.1.0 ; python_version > "3"
scipy==1.1.0  # torch-migrate: ignore
pkg-resources==0.0.0
sklearn==0.0
tqdm
-e git+https://example.org/tool.git#egg=tool
"""
THAWED = """\
# frozen in 2018
torch>=2.11
torchvision>=0.26  # transforms
gym[atari]==0.10.5
kiwisolver>=1.0.1
opencv-python>=3.4.0.12
numpy>=1.13
Pillow[xmp]>=5.1.0 ; python_version > "3"
scipy==1.1.0  # torch-migrate: ignore
scikit-learn
tqdm
-e git+https://example.org/tool.git#egg=tool
"""
ENVIRONMENT = """\
name: old
channels:
- pytorch
dependencies:
- python=3.6.4=hc3d631a_1
- cuda90=1.0=h6433d27_0
- pytorch::pytorch=0.4.0=py36_cuda9
- mkl=2018.0.1
- pip:
  - gym==0.10.5
  - pyyaml==3.12
prefix: /opt/old
"""
TODAYS_ENVIRONMENT = """\
name: old
channels:
- conda-forge
- pytorch
dependencies:
- python>=3.10
- pytorch>=2.11
- mkl>=2018.0.1
- pip:
  - gym==0.10.5
  - pyyaml>=3.12
prefix: /opt/old
"""
MAIN = "import gym, torch\n"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("requirements.txt", FROZEN, THAWED),
        ("environment.yml", ENVIRONMENT, TODAYS_ENVIRONMENT),
        (
            "setup.py",
            "from setuptools import setup\nNEEDS = ['torch==0.3.1', 'gym==0.9']\nsetup(install_requires=NEEDS)\n",
            None,
        ),
    ],
)
def test_pins_are_updated_once_and_can_be_undone(project, name, old, new):
    new = new or old.replace("torch==0.3.1", "torch>=2.11")
    project.write({name: old, "main.py": MAIN})
    for _ in range(2):
        assert (project.invoke("apply", ".", "--from", "0.3").exit_code, project.read(name)) == (0, new)
    assert (project.invoke("undo", ".").exit_code, project.read(name)) == (0, old)


def test_ignoring_the_rule_takes_its_edits_back(project):
    project.write({"requirements.txt": FROZEN, "main.py": MAIN}).invoke("apply", ".")
    project.invoke("apply", ".", "--ignore", "old-pin")
    assert project.read("requirements.txt") == FROZEN


@pytest.mark.parametrize(
    ("name", "text"),
    [("requirements.txt", "torch==0.3.1 --hash=sha256:00\n"), ("Dockerfile", "RUN pip install torch==0.3.1\n")],
)
def test_a_pin_that_cannot_be_edited_is_a_note(project, name, text):
    findings = project.write({name: text, "main.py": "import torch\n"}).apply()["findings"]
    assert ([(finding["rule"], finding["status"]) for finding in findings], project.read(name)) == (
        [("old-pin", "note")],
        text,
    )


def test_pins_stay_where_the_code_is_not_migrated(project):
    project.write(
        {"requirements.txt": FROZEN, "main.py": MAIN, "docs/requirements.txt": "sphinx==1.7\n", "a/b.py": MAIN}
    )
    project.invoke("apply", "a")
    assert project.read("requirements.txt") == FROZEN
    project.invoke("apply", ".")
    assert (project.read("requirements.txt"), project.read("docs/requirements.txt")) == (THAWED, "sphinx==1.7\n")
