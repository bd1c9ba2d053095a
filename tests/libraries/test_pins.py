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
    assert [(pin.path.name, pin.line) for pin in old_pins([tmp_path])] == [(name, 2)]


def test_others_are_not(tmp_path):
    lines = ["torch>=0.4", "torch==2.0.1", "torch<1.13", "torchvision==0.21.0", "torchnet==0.0.4", "# torch==0.3.1"]
    (tmp_path / "requirements.txt").write_text("\n".join([*lines, "efficientnet-pytorch==0.4.0", "torchtext==0.2.3"]))
    assert list(old_pins([tmp_path])) == []


def test_a_pin_is_one_note_and_leaves_nothing_to_do(project):
    pinned = "torch==0.3.1\ntorchvision==0.2.0\n"
    findings = project.write({"requirements.txt": pinned, "main.py": "import torch\n"}).apply()["findings"]
    assert [(finding["rule"], finding["status"]) for finding in findings] == [("old-pin", "note")]
    assert (project.invoke("apply", ".").exit_code, project.read("requirements.txt")) == (0, pinned)
