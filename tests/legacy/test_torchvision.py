"""The torchvision layer, on the real package. The expectations follow the source of 0.2.1."""

import json

import pytest

from tests.libraries.digits import write_mnist

pytest.importorskip("torchvision")

LIBRARY = """
    from torchvision import transforms
    has_scale = lambda: hasattr(transforms, "Scale")
    normalized = lambda image: transforms.Normalize([1], [2])(image)
"""
PROGRAM = """
    import json, sys
    import numpy, torch
    was_imported = "torchvision" in sys.modules
    import library
    from PIL import Image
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

    def item(data):
        picture, label = data[0]
        return picture.getpixel((0, 0)), label

    def subset(train, split):
        data = datasets.MNIST(".", train)
        for name in (split + "_data", split + "_labels"):
            setattr(data, name, getattr(data, name)[1:])
        return item(data)

    class BothSplits(datasets.CIFAR10):
        def __init__(self, train):
            self.train_data, self.test_data = (numpy.full((1, 2, 2), value, "uint8") for value in (10, 70))
            self.train_labels, self.test_labels = [1], [7]
            self.train, self.transform, self.target_transform = train, None, None

    def held_out():
        data = datasets.MNIST(".")
        data.test_data, data.test_labels = data.train_data[2:], data.train_labels[2:]
        first = item(data)
        data.train = False
        return first, item(data), data.train_labels.tolist()

    def saved_pixel(**options):
        utils.save_image([image(1), image(1)], "pixel.png", normalize=True, padding=0, **options)
        return Image.open("pixel.png").getpixel((0, 0))[0]

    print(json.dumps({code: eval(code) for code in json.load(sys.stdin)}))
"""
EXPECTED = {
    "was_imported": False,
    "Scale is transforms.Resize is transforms.transforms.Scale": True,
    "RandomSizedCrop is transforms.RandomResizedCrop and functional.scale is functional.resize": True,
    "model_urls['resnet50'].rpartition('/')[2]": "resnet50-0676ba61.pth",  # the first weights, not the default ones
    "list(inception_urls)": ["inception_v3_google"],
    "values(utils.make_grid([image(1)] * 2, padding=0, normalize=True, range=(0, 4))), saved_pixel(range=(0, 5))": [
        [0.25] * 6,
        51,
    ],
    "subset(True, 'train'), subset(False, 'test')": [[20, 2], [20, 2]],
    "item(BothSplits(True)), item(BothSplits(False)), BothSplits(True).train_labels": [[10, 1], [70, 7], [1]],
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
    write_mnist(folder)
    files = {"site-packages/library.py": LIBRARY, "main.py": PROGRAM}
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
