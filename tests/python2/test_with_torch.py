import json
import shutil

FILES = {
    "train.py": """
        import torch
        from torch.autograd import Variable
        from model import Net, share
        torch.manual_seed(0)
        net = Net(7)
        for step in xrange(2):
            loss = net(Variable(torch.ones(2, 7))).sum()
            loss.backward()
            print 'loss', loss.data[0], share(*eval('7, 2'))
    """,
    "model.py": """
        import torch.nn as nn
        def share(part, whole):
            return part / whole
        class Net(nn.Module):
            def __init__(self, width):
                super(Net, self).__init__()
                self.linear = nn.Linear(width, width / 2)
            def forward(self, x):
                return self.linear(x) / 2
    """,
}


def test_one_pass_does_both_and_points_at_the_original_text(project):
    findings = project.write(FILES).apply()["findings"]
    assert "print('loss', loss.item(), share" in project.read("train.py")
    assert "width // 2" in project.read("model.py")
    assert "self.linear(x) / 2" in project.read("model.py")
    [item] = [finding for finding in findings if finding["rule"] == "scalar-subscript"]
    assert (item["line"], item["column"]) == (9, 19)
    [review] = [finding for finding in findings if finding["status"] == "review"]
    assert (review["rule"], review["path"], review["line"]) == ("python2-division", "model.py", 3)


def test_a_run_decides_a_division_and_verify_agrees(project):
    report = project.write(FILES).apply("--run", "python train.py", "--verify")
    assert "part // whole" in project.read("model.py")
    assert report["summary"]["review"] == 0
    assert [comparison["result"] for comparison in report["verify"]["comparisons"]] == ["equivalent"]


def test_verify_sees_a_division_that_was_left(project, tmp_path_factory):
    before = tmp_path_factory.mktemp("before")
    shutil.copytree(project.write(FILES).root, before, dirs_exist_ok=True)
    project.apply()
    options = ("--from", "0.3", "--device", "cpu", "--run", "python train.py", "--format", "json")
    result = project.invoke("verify", "--before", str(before), "--after", ".", *options)
    assert [comparison["result"] for comparison in json.loads(result.stdout)["comparisons"]] == ["different"]
