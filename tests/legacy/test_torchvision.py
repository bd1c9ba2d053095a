"""The torchvision layer, against a stand-in for the few parts of today's package that it touches.

The stand-in has the layout and the signatures of torchvision 0.28, and the expectations follow the source of 0.2.1.
So this tests the layer's own logic, and cannot notice a change in torchvision.
"""

import json

import pytest

FAMILIES = {
    "alexnet": ["alexnet"],
    "densenet": ["densenet121"],
    "inception": ["inception_v3"],
    "resnet": ["resnet18", "resnet50", "resnext50_32x4d", "wide_resnet50_2"],
    "squeezenet": ["squeezenet1_0"],
    "vgg": ["vgg11", "vgg11_bn"],
}
STAND_IN = {
    "__init__.py": "from torchvision import datasets, models, transforms, utils",
    "datasets.py": """
        class CIFAR10:
            def __init__(self, train=True):
                self.train = train
                self.data, self.targets = [10, 20, 30], [1, 2, 3]

            def __getitem__(self, index):
                return self.data[index], self.targets[index]

        class MNIST:
            __init__, __getitem__ = CIFAR10.__init__, CIFAR10.__getitem__
            train_data = test_data = property(lambda self: self.data)
            train_labels = test_labels = property(lambda self: self.targets)
    """,
    **{f"models/{family}.py": "".join(f"def {name}(): ...\n" for name in names) for family, names in FAMILIES.items()},
    "models/__init__.py": "".join(f"from .{family} import *\n" for family in FAMILIES)
    + "from types import SimpleNamespace as Fields\n"
    + f"list_models = lambda module=None: {[name for names in FAMILIES.values() for name in names]}\n"
    + "get_model_weights = lambda name: Fields(IMAGENET1K_V1=Fields(url=name + '-v1'), DEFAULT=Fields(url='v2'))\n",
    "transforms/__init__.py": "from .transforms import *",
    "transforms/functional.py": """
        import torch

        def resize(img, size): ...

        def normalize(tensor, mean, std, inplace=False):
            shift, scale = (torch.as_tensor(values).view(-1, 1, 1) for values in (mean, std))
            return (tensor if inplace else tensor.clone()).sub_(shift).div_(scale)
    """,
    "transforms/transforms.py": """
        import torch
        from . import functional

        __all__ = ["Compose", "Normalize", "RandomResizedCrop", "Resize"]
        class Resize: ...
        class RandomResizedCrop: ...

        class Compose(list):
            def __call__(self, image):
                for transform in self:
                    image = transform(image)
                return image

        class Normalize(torch.nn.Module):
            def __init__(self, mean, std, inplace=False):
                super().__init__()
                self.mean, self.std, self.inplace = mean, std, inplace

            def forward(self, tensor):
                return functional.normalize(tensor, self.mean, self.std, self.inplace)
    """,
    "utils.py": """
        def make_grid(tensor, nrow=8, padding=2, normalize=False, value_range=None):
            return value_range

        def save_image(tensor, fp, format=None, **kwargs):
            return make_grid(tensor, **kwargs)
    """,
}
LIBRARY = """
    from torchvision import transforms
    has_scale = lambda: hasattr(transforms, "Scale")
    normalized = lambda image: transforms.Normalize([1], [2])(image)
"""
PROGRAM = """
    import json, sys
    import torch
    was_imported = "torchvision" in sys.modules
    import library
    from torchvision import datasets, transforms, utils
    from torchvision.models.inception import model_urls as inception_urls
    from torchvision.models.resnet import model_urls
    from torchvision.transforms import Compose, Normalize, RandomSizedCrop, Scale, functional

    image = lambda *channels: torch.Tensor(channels).view(-1, 1, 1)
    values = lambda tensor: tensor.view(-1).tolist()

    def after(change):
        given = image(5, 5, 5)
        change(given)
        return values(given)

    def subset(kind, train, split):
        data = kind(train)
        for name in (split + "_data", split + "_labels"):
            setattr(data, name, getattr(data, name)[1:])
        return data[0]

    class BothSplits(datasets.MNIST):
        def __init__(self, train):
            self.train_data, self.train_labels, self.test_data, self.test_labels = [10], [1], [70], [7]
            self.train = train

    def held_out():
        data = datasets.CIFAR10()
        data.test_data, data.test_labels = data.train_data[2:], data.train_labels[2:]
        first = data[0]
        data.train = False
        return first, data[0], data.train_labels

    print(json.dumps({code: eval(code) for code in json.load(sys.stdin)}))
"""
EXPECTED = {
    "was_imported": False,
    "Scale is transforms.Resize is transforms.transforms.Scale": True,
    "RandomSizedCrop is transforms.RandomResizedCrop and functional.scale is functional.resize": True,
    "model_urls": {"resnet18": "resnet18-v1", "resnet50": "resnet50-v1"},
    "inception_urls": {"inception_v3_google": "inception_v3-v1"},
    "utils.make_grid(None, range=(0, 1)), utils.save_image(None, 'x', range=(0, 2))": [[0, 1], [0, 2]],
    "subset(datasets.MNIST, True, 'train'), subset(datasets.CIFAR10, False, 'test')": [[20, 2], [20, 2]],
    "BothSplits(True)[0], BothSplits(False)[0], BothSplits(True).train_labels": [[10, 1], [70, 7], [1]],
    "held_out()": [[10, 1], [30, 3], [1, 2, 3]],
    "values(Compose([Normalize([1, 3, 5], [2, 2, 2])])(image(5, 5, 5)))": [2, 1, 0],
    "values(Compose([Normalize([1, 3, 5], [2, 2, 2])])(image(5)))": [2],
    "values(Compose([Normalize([1], [2])])(image(5, 5, 5)))": [2, 5, 5],
    "values(Normalize([1, 1, 1], [2])(image(5, 5, 5)))": [2, 5, 5],
    "values(functional.normalize(image(5, 5, 5), [1], [2]))": [2, 5, 5],
    "after(Normalize([1, 3, 5], [2, 2, 2]))": [2, 1, 0],
    "values(Normalize([1], [2])(image(5, 5, 5)[None]))": [2, 2, 2],  # a batch was refused, so it means today's
    "library.has_scale()": False,
    "values(library.normalized(image(5, 5, 5))), after(library.normalized)": [[2, 2, 2], [5, 5, 5]],
}


@pytest.fixture(scope="module")
def answers(launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vision")
    files = {f"site-packages/torchvision/{name}": text for name, text in STAND_IN.items()}
    files |= {"site-packages/library.py": LIBRARY, "main.py": PROGRAM}
    env = {"PYTHONPATH": str(folder / "site-packages")}
    run = launch(folder, "--from", "0.3", "main.py", files=files, env=env, stdin=json.dumps(list(EXPECTED)))
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize("code", EXPECTED)
def test_old_result(answers, code):
    assert answers[code] == EXPECTED[code]


def test_a_projects_own_torchvision_is_left_alone(launch, tmp_path):
    files = {"torchvision/__init__.py": "models = 'own'", "main.py": "import torchvision; print(torchvision.models)"}
    run = launch(tmp_path, "--from", "0.4", "main.py", files=files)
    assert (run.returncode, run.stdout) == (0, "own\n"), run.stderr
