from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-folders")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torchvision.datasets import ImageFolder
        data = ImageFolder('.')
        data.imgs = sorted(data.imgs)
        """,
        """
        from torchvision.datasets import ImageFolder
        data = ImageFolder('.')
        data.imgs = sorted(data.imgs)
        data.samples = data.imgs
        """,
    )


def test_left_alone():
    rule.assert_leaves("from torchvision.datasets import ImageFolder\ncount = len(ImageFolder('.').imgs)")
