"""torchvision 0.2.0 came with PyTorch 0.3, and 0.2.1 with 0.4."""

from textwrap import dedent

from ..entry import (
    Behaviour,
    ChangedDefault,
    Inlined,
    Library,
    MovedArguments,
    Renamed,
    RenamedKeyword,
    Replaced,
    ReportedBehaviour,
    StandIn,
)

RELEASE = "https://github.com/pytorch/vision/releases/tag/v{}"
NAMES, DATA, FOLDERS = "torchvision-names", "torchvision-behaviour", "torchvision-folders"
IMAGES, RANDOM, LAYERS = "torchvision-images", "torchvision-random", "torchvision-models"
TRANSFORMS, FUNCTIONAL = "torchvision.transforms", "torchvision.transforms.functional"

MODELS = {
    "alexnet": ("alexnet",),
    "densenet": ("densenet121", "densenet161", "densenet169", "densenet201"),
    "inception": ("inception_v3",),
    "resnet": ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152"),
    "squeezenet": ("squeezenet1_0", "squeezenet1_1"),
    "vgg": tuple(f"vgg{depth}{norm}" for norm in ("", "_bn") for depth in (11, 13, 16, 19)),
}
FIELDS = {"train_data": "data", "test_data": "data", "train_labels": "targets", "test_labels": "targets"}
EXTENSIONS: dict[str, tuple[str, ...]] = {"0.3": (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm")}
EXTENSIONS["0.4"] = (*EXTENSIONS["0.3"], ".tif")
USUAL_CROP = {"scale": (0.08, 1.0), "ratio": (3 / 4, 4 / 3)}  # of RandomResizedCrop

_PICTURE = """
import random, numpy as np, torch
from PIL import Image
from torchvision import transforms, utils
from torchvision.transforms import functional
picture = Image.fromarray(np.arange(0, 240, 5, dtype='uint8').reshape(6, 8))
colours = Image.fromarray(np.arange(0, 240, 20, dtype='uint8').reshape(2, 2, 3))
def pixels(image): return np.array(image).tolist()
"""
_FOLDER = """
import os
from PIL import Image
from torchvision import datasets
from torchvision.datasets import folder
for path in ('a/0.png', 'a/1.png', 'b/2.png'):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    Image.new('RGB', (1, 1)).save(path)
"""
_MNIST = """
import os, struct, torch
from torchvision import datasets
def write(folder):
    os.makedirs(folder)
    for name in ('training.pt', 'test.pt'):
        torch.save((torch.zeros(3, 2, 2).byte(), torch.LongTensor([1, 2, 3])), os.path.join(folder, name))
"""
_LMDB = """
import sys
from unittest import mock
from torchvision import datasets
lmdb = mock.MagicMock()
lmdb.open().begin().__enter__().stat.return_value = {'entries': 3}
sys.modules['lmdb'] = lmdb
"""


def _after(head: str, example: str) -> str:
    return head + dedent(example).strip()


def _urls(family: str) -> str:
    url = "torchvision.models.get_model_weights({}).IMAGENET1K_V1.url"
    if family == "inception":
        return f"{{'inception_v3_google': {url.format(repr('inception_v3'))}}}"
    return f"{{name: {url.format('name')} for name in {MODELS[family]}}}"


def _random(*classes: str, prefix: str = "Old") -> dict[str, str]:
    return {name: f"random_transforms.{prefix}{name}" for name in classes}


SEEDED_BY_NUMPY = StandIn(
    name="this transform followed numpy.random.seed, and draws from torch today",
    helpers=_random("ColorJitter", "RandomRotation", prefix="Numpy"),
    rule=RANDOM,
    eras=("0.3",),
    changed_in="0.2.1",
    link=RELEASE.format("0.2.1"),
    example=_after(
        _PICTURE,
        """
        augment, r = transforms.Compose([transforms.ColorJitter(0.5, 0.5), transforms.RandomRotation(90)]), []
        for seed in range(3):
            np.random.seed(seed)
            r.append(pixels(augment(picture)))
        """,
    ),
)
SEEDED = StandIn(
    name="this transform followed random.seed, and draws from torch today",
    helpers=_random(
        *("RandomCrop", "RandomResizedCrop", "RandomHorizontalFlip", "RandomVerticalFlip"),
        *("RandomGrayscale", "RandomApply", "ColorJitter", "RandomRotation"),
    ),
    rule=RANDOM,
    eras=("0.4", "0.3"),
    changed_in="0.8",
    link=RELEASE.format("0.8.0"),
    example=_after(
        _PICTURE,
        """
        augment, r = transforms.Compose([
            transforms.RandomCrop(7, 1), transforms.RandomHorizontalFlip(), transforms.RandomVerticalFlip(),
            transforms.RandomGrayscale(), transforms.RandomApply([transforms.ColorJitter(0.5, 0.5, 0.5, 0.2)]),
            transforms.RandomRotation(40, resample=Image.NEAREST), transforms.RandomSizedCrop(3),
        ]), []
        for seed in range(6):
            random.seed(seed)
            r.append(pixels(augment(picture)))
        """,
    ),
)
CROP_SHAPES = StandIn(
    name="RandomResizedCrop turned half of its boxes and fell back on the central square, and does neither today",
    helpers=_random("RandomResizedCrop"),
    rule=RANDOM,
    changed_in="0.3",
    link=RELEASE.format("0.3.0"),
    example=_after(_PICTURE, "r = pixels(transforms.RandomResizedCrop(6, scale=(0.9, 1), ratio=(1, 1))(picture))"),
)
CROP_PADDING = StandIn(
    name="pad_if_needed added what was missing, and adds twice that today",
    helpers=_random("RandomCrop"),
    rule=RANDOM,
    eras=("0.4",),
    changed_in="0.2.2",
    link=RELEASE.format("0.2.2"),
    example=_after(_PICTURE, "r = pixels(transforms.RandomCrop((10, 12), pad_if_needed=True)(picture))"),
)
JITTER = StandIn(
    name="ColorJitter.get_params gave a transform, and gives numbers today",
    helpers=_random("ColorJitter"),
    rule=RANDOM,
    changed_in="0.9",
    link=RELEASE.format("0.9.0"),
    example=_after(
        _PICTURE,
        """
        jitter = transforms.ColorJitter(0.5)
        drawn = [transforms.ColorJitter.get_params(0.5, 0, 0, 0), jitter.get_params(jitter.brightness, 0, 0, 0)]
        r = [pixels(each(picture)) == pixels(each(picture)) for each in drawn]
        """,
    ),
)

SCALED_ARRAYS = StandIn(
    name="ToTensor divided every array by 255, and only uint8 today",
    helpers={"ToTensor": "torchvision_0_2_0.OldToTensor", "to_tensor": "torchvision_0_2_0.old_to_tensor"},
    rule=IMAGES,
    eras=("0.3",),
    changed_in="0.2.1",
    link=RELEASE.format("0.2.1"),
    example=_after(
        _PICTURE,
        """
        transform = transforms.Compose([transforms.ToTensor()])
        r = [transform(np.ones((1, 1, 2)) * 51), transform(colours), functional.to_tensor(np.ones((1, 1, 1)))]
        r = [each.tolist() for each in r]
        """,
    ),
)
FLOAT_MAPS = StandIn(
    name="ToPILImage kept the values of a float32 array, and makes bytes of 255 times them today",
    helpers={"ToPILImage": "torchvision_0_2_1.OldToPILImage", "to_pil_image": "torchvision_0_2_1.old_to_pil_image"},
    rule=IMAGES,
    changed_in="0.17",
    link=RELEASE.format("0.17.0"),
    example=_after(_PICTURE, "r = pixels(transforms.ToPILImage()(np.ones((1, 2, 1), np.float32) * 2.5))"),
)
FILL = StandIn(
    name="a fill could be a name, and one number filled only the red channel; today it fills all",
    helpers={"Pad": "torchvision_0_2_1.OldPad", "pad": "torchvision_0_2_1.old_pad"},
    rule=IMAGES,
    changed_in="0.6",
    link=RELEASE.format("0.6.0"),
    example=_after(
        _PICTURE,
        """
        padded = transforms.Pad(1, 9)(colours), transforms.Pad(1, 'blue')(colours), functional.pad(picture, 1, fill=9)
        r = [pixels(each)[0][0] for each in padded]
        """,
    ),
)
SMALL_IMAGES = StandIn(
    name="CenterCrop places an image that is too small one pixel apart today",
    helpers={"CenterCrop": "torchvision_0_2_1.OldCenterCrop", "center_crop": "torchvision_0_2_1.old_center_crop"},
    rule=IMAGES,
    needs_run=True,
    changed_in="0.9",
    link=RELEASE.format("0.9.0"),
    example=_after(_PICTURE, "r = pixels(transforms.CenterCrop((9, 2))(picture))"),
)
GREY = StandIn(
    name="Grayscale rounded down, and rounds to the nearest level today",
    helpers={"Grayscale": "pillow.OldGrayscale", "to_grayscale": "pillow.old_to_grayscale"},
    rule=IMAGES,
    needs_run=True,
    changed_in="Pillow 7.0",
    link="https://github.com/python-pillow/Pillow/blob/main/CHANGES.rst",
    example=_after(
        _PICTURE,
        "r = [pixels(transforms.Grayscale(n)(Image.new('RGB', (1, 1), 'lime'))) for n in (1, 3)]",
    ),
)
LONE_IMAGES = StandIn(
    name="make_grid did not normalise a single image, and gave a batch of one a border",
    helpers={"make_grid": "torchvision_0_2_0.old_make_grid"},
    rule=IMAGES,
    eras=("0.3",),
    changed_in="0.2.1",
    link=RELEASE.format("0.2.1"),
    example=_after(
        _PICTURE,
        """
        grids = utils.make_grid(torch.ones(3, 1, 1) * 5, normalize=True), utils.make_grid(torch.ones(1, 1, 1, 1), 8, 1)
        r = [grid.tolist() for grid in grids]
        """,
    ),
)
SAVED = tuple(
    StandIn(
        name=f"save_image rounded down in {version}, and took its options by position",
        helpers={"save_image": f"torchvision_{version.replace('.', '_')}.old_save_image"},
        rule=IMAGES,
        eras=(era,),
        changed_in="0.2.2",
        link=RELEASE.format("0.2.2"),
        covers=("torchvision.utils.save_image(...)",),
        example=_after(
            _PICTURE,
            """
            batch = torch.Tensor([0.1, 0.25, 0.5, 0.7, 0.9, 0.999]).view(3, 1, 1, 2).repeat(1, 1, 2, 1)
            utils.save_image(batch, '0.png', 2, 1)
            utils.save_image(batch, filename='1.png', padding=0, normalize=True, scale_each=True)
            utils.save_image(batch[:1], '2.png', padding=1, normalize=True, range=(0, 0.5))
            utils.save_image(batch[0], '3.png', normalize=True)
            r = [pixels(Image.open('%d.png' % n).split()[0]) for n in range(4)]
            """,
        ),
    )
    for era, version in (("0.3", "0.2.0"), ("0.4", "0.2.1"))
)

CHILDREN = StandIn(
    name="VGG, AlexNet and Inception have more children today",
    helpers={"model": "torchvision_0_2_1.with_old_layers"},
    rule=LAYERS,
    changed_in="0.2.2",
    link=RELEASE.format("0.2.2"),
    example="""
        from torchvision import models
        net = models.AlexNet(2)
        r = [name for name, _ in net.named_children()]
    """,
)
POOLING = StandIn(
    name="the last pooling is adaptive today, which gives features of another shape at this size",
    helpers=CHILDREN.helpers,
    rule=LAYERS,
    needs_run=True,
    changed_in="0.2.2",
    link=RELEASE.format("0.2.2"),
    example="""
        import torch
        from torch.autograd import Variable
        from torchvision.models.resnet import BasicBlock, ResNet
        net = ResNet(BasicBlock, [1, 1, 1, 1])
        net.fc = torch.nn.Sequential()
        r = list(net(Variable(torch.ones(1, 3, 224, 256))).size())
    """,
)

IMGS = Behaviour(
    name="an ImageFolder took its items from imgs, and takes them from samples today",
    rule=FOLDERS,
    eras=("0.3",),
    changed_in="0.2.1",
    link=RELEASE.format("0.2.1"),
    example=_after(
        _FOLDER,
        """
        class Listed(datasets.ImageFolder):
            def __init__(self):
                self.imgs = [('b/2.png', 1)]
        data = datasets.ImageFolder('.')
        data.imgs = data.imgs[1:]
        data.imgs.reverse()
        r = [label for _, label in data], len(Listed())
        """,
    ),
)
EMPTY_CLASSES = Behaviour(
    name="a folder without images counted as a class, and raises today",
    rule=FOLDERS,
    needs_run=True,
    changed_in="0.10",
    link=RELEASE.format("0.10.0"),
    example=_after(_FOLDER, "os.mkdir('.cache')\nr = [label for _, label in datasets.ImageFolder('.')]"),
)
OTHER_FILES = ReportedBehaviour(
    name="an ImageFolder finds more files today: .tif, .tiff and .webp, and those in linked folders",
    rule=FOLDERS,
    needs_run=True,
    changed_in="0.2.2",
    link=RELEASE.format("0.2.2"),
    example=_after(_FOLDER, "Image.new('RGB', (1, 1)).save('a/3.tiff')\nr = len(datasets.ImageFolder('.'))"),
)
MNIST_FOLDER = ReportedBehaviour(
    name="MNIST's files were in raw and processed, right under the root. Today they belong in a folder named after "
    "the class, such as MNIST/raw: move raw there, or processed if there is no raw",
    rule=FOLDERS,
    needs_run=True,
    changed_in="0.2.2",
    link=RELEASE.format("0.2.2"),
    example=_after(_MNIST, "write('data/processed')\nr = len(datasets.MNIST('data', train=False))"),
)
COCO_ORDER = ReportedBehaviour(
    name="COCO's images came in the order of the annotation file, and are sorted by id today",
    rule=FOLDERS,
    needs_run=True,
    changed_in="0.3",
    link=RELEASE.format("0.3.0"),
    example="""
        import sys
        from unittest import mock
        from torchvision import datasets
        sys.modules['pycocotools.coco'] = sys.modules['pycocotools'] = tools = mock.MagicMock()
        tools.COCO().imgs = {7: None, 3: None}
        r = datasets.CocoCaptions('.', 'captions.json').ids
    """,
)

_NAMES = (
    *(
        Renamed(
            name=f"{module}.{old}",
            new=f"{module}.{new}",
            rule=NAMES,
            changed_in="0.13",
            link=RELEASE.format("0.13.0"),
            example=_after(_PICTURE, f"from {module} import {old}\nr = {use.format(old)}.size"),
        )
        for modules, old, new, use in (
            ((TRANSFORMS, f"{TRANSFORMS}.transforms"), "Scale", "Resize", "{}(3)(picture)"),
            ((TRANSFORMS, f"{TRANSFORMS}.transforms"), "RandomSizedCrop", "RandomResizedCrop", "{}(3)(picture)"),
            ((FUNCTIONAL,), "scale", "resize", "{}(picture, 3)"),
        )
        for module in modules
    ),
    Renamed(
        name="torchvision.models.vgg.cfg",
        new="torchvision.models.vgg.cfgs",
        rule=NAMES,
        changed_in="0.3",
        link=RELEASE.format("0.3.0"),
        example="from torchvision.models.vgg import cfg\nr = cfg",
    ),
    *(
        Inlined(
            name=f"torchvision.models.{family}.model_urls",
            expression=_urls(family),
            modules=("torchvision",),
            rule=NAMES,
            changed_in="0.15",
            link=RELEASE.format("0.15.1"),
            example=f"""
                from torchvision.models.{family} import model_urls
                r = {{name: url.rpartition('-')[0] for name, url in model_urls.items()}}
            """,
        )
        for family in MODELS
    ),
)
_KEYWORDS = tuple(
    RenamedKeyword(
        name=f"torchvision.{name}",
        old=old,
        new=new,
        rule=NAMES,
        eras=eras,
        changed_in=version,
        link=RELEASE.format(version),
        example=_after(head, example),
    )
    for name, renames, version, eras, head, example in (
        (
            "utils.make_grid", {"range": "value_range"}, "0.9.0", ("0.3", "0.4"), _PICTURE,
            "r = utils.make_grid(torch.ones(2, 1, 1, 1), 8, 0, True, range=(0, 4)).tolist()",
        ),
        (
            "utils.save_image", {"range": "value_range", "filename": "fp"}, "0.9.0", ("0.3", "0.4"), _PICTURE,
            "utils.save_image(torch.ones(2, 1, 1, 1), filename='a.png', padding=0, normalize=True, range=(0, 4))\n"
            "r = pixels(Image.open('a.png'))",
        ),
        (
            "transforms.RandomRotation", {"resample": "interpolation"}, "0.9.0", ("0.3", "0.4"), _PICTURE,
            "r = pixels(transforms.RandomRotation((30, 30), resample=Image.BILINEAR)(picture))",
        ),
        (
            "transforms.functional.rotate", {"resample": "interpolation"}, "0.9.0", ("0.3", "0.4"), _PICTURE,
            "r = pixels(functional.rotate(picture, 30, resample=Image.BILINEAR))",
        ),
        *(
            (
                f"transforms.functional.{crop}", {"i": "top", "j": "left", "h": "height", "w": "width"}, "0.5.0",
                ("0.3", "0.4"), _PICTURE, f"r = pixels(functional.{crop}(picture, i=1, j=2, h=3, w=4{more}))",
            )
            for crop, more in (("crop", ""), ("resized_crop", ", size=2"))
        ),
        ("datasets.LSUN", {"db_path": "root"}, "0.2.1", ("0.3",), _LMDB, "r = len(datasets.LSUN(db_path='.'))"),
        ("datasets.LSUNClass", {"db_path": "root"}, "0.2.1", ("0.3",), _LMDB, "r = len(datasets.LSUNClass(db_path='.'))"),
    )
    for old, new in renames.items()
)  # fmt: skip
_REPLACED = tuple(
    Replaced(
        name=name,
        helper=helper,
        rule=IMAGES,
        eras=eras,
        changed_in=version,
        link=RELEASE.format(version),
        covers=(f"{name}(*",) * has_rows,
        example=_after(_PICTURE, example),
    )
    for name, helper, version, eras, has_rows, example in (
        (
            f"{TRANSFORMS}.LinearTransformation", "torchvision_0_2_1.linear_transformation", "0.3.0", ("0.3", "0.4"),
            True, "r = transforms.LinearTransformation(torch.eye(2) * 3)(torch.ones(1, 1, 2)).tolist()",
        ),
        (
            f"{FUNCTIONAL}.adjust_gamma", "torchvision_0_2_1.old_adjust_gamma", "0.8.0", ("0.4", "0.3"), False,
            "r = pixels(functional.adjust_gamma(picture, 0.7, 1.2))",
        ),
        (
            f"{FUNCTIONAL}.affine", "random_transforms.old_affine", "0.8.0", ("0.4",), True,
            "r = pixels(functional.affine(picture, 20, (1, -1), 1.2, 25, resample=Image.BILINEAR, fillcolor=7))",
        ),
        (
            f"{TRANSFORMS}.RandomAffine", "random_transforms.OldRandomAffine", "0.8.0", ("0.4",), True,
            "random.seed(1)\nr = pixels(transforms.RandomAffine(30, (0.2, 0.3), (0.8, 1.2), 20, fillcolor=7)(picture))",
        ),
    )
)  # fmt: skip
_DATA_SETS = (
    Behaviour(
        name="MNIST and CIFAR had train_data and test_labels",
        rule=DATA,
        changed_in="0.2.2",
        link=RELEASE.format("0.2.2"),
        example=_after(
            _MNIST,
            """
            write('processed'), write('MNIST/processed')
            data = datasets.MNIST('.')
            data.train_data, data.train_labels = data.train_data[1:], data.train_labels[1:]
            r = len(data), int(data[0][1])
            """,
        ),
    ),
    Behaviour(
        name="Normalize paired channels with means",
        rule=DATA,
        needs_run=True,
        changed_in="0.2.2",
        link=RELEASE.format("0.2.2"),
        example=_after(_PICTURE, "r = transforms.Normalize([3], [2])(torch.ones(2, 1, 1)).tolist()"),
    ),
    Behaviour(
        name="IMG_EXTENSIONS was a list",
        rule=FOLDERS,
        changed_in="0.3",
        link=RELEASE.format("0.3.0"),
        example=_after(
            _FOLDER,
            """
            Image.new('RGB', (1, 1)).save('a/3.gif')
            folder.IMG_EXTENSIONS.append('.gif')
            r = len(datasets.ImageFolder('.')), (folder.IMG_EXTENSIONS + ['.x'])[-2:]
            """,
        ),
    ),
    ChangedDefault(
        name="torchvision.datasets.folder.make_dataset",
        keyword="extensions",
        position=2,
        was=repr(EXTENSIONS["0.3"]),
        rule=FOLDERS,
        eras=("0.3",),
        changed_in="0.2.1",
        link=RELEASE.format("0.2.1"),
        example=_after(_FOLDER, "r = folder.make_dataset('.', {'a': 0, 'b': 1})"),
    ),
    MovedArguments(
        name="torchvision.datasets.STL10",
        position=2,
        keywords=("transform", "target_transform", "download"),
        rule=FOLDERS,
        changed_in="0.4",
        link=RELEASE.format("0.4.0"),
        example="""
            import os
            from unittest import mock
            from torchvision import datasets
            os.mkdir('stl10_binary')
            for name, content in (('test_X.bin', bytes(3 * 96 * 96)), ('test_y.bin', bytes([4]))):
                with open('stl10_binary/' + name, 'wb') as file:
                    file.write(content)
            with mock.patch.object(datasets.STL10, '_check_integrity'):
                r = datasets.STL10('.', 'test', lambda image: image.size)[0]
        """,
    ),
)

LIBRARY = Library(
    "torchvision",
    "torchvision",
    "0.2.0 and 0.2.1",
    (
        *(*_NAMES, *_KEYWORDS, *_REPLACED, *_DATA_SETS),
        *(SEEDED_BY_NUMPY, SEEDED, CROP_SHAPES, CROP_PADDING, JITTER),
        *(SCALED_ARRAYS, FLOAT_MAPS, FILL, SMALL_IMAGES, GREY, LONE_IMAGES, *SAVED),
        *(CHILDREN, POOLING, IMGS, EMPTY_CLASSES, OTHER_FILES, MNIST_FOLDER, COCO_ORDER),
    ),
    compared=(
        *("torchvision", "torchvision.utils", TRANSFORMS, FUNCTIONAL, "torchvision.datasets", "torchvision.models"),
        *(f"torchvision.datasets.{module}" for module in ("folder", "mnist", "utils")),
        *(f"torchvision.models.{family}" for family in MODELS),
    ),
    rewritten_by={NAMES: tuple(f"torchvision.models.*{name}(...)" for names in MODELS.values() for name in names)},
    reported_by={FOLDERS: ("torchvision.datasets.*MNIST.urls",)},
    without_effect={
        "the same default in another spelling": (
            *("*(interpolation=)", "*.RandomCrop(padding=)", "*.make_grid(pad_value=)", "*.SqueezeNet(version=)"),
        ),
        "the argument has another name at the same position": (
            *("*.RandomRotation(...)", "*.rotate(...)", "*.make_grid(...)"),
        ),
        "inherited from torch's Module, where only its own recursion passed it": ("*.named_parameters(*",),
    },
)
