from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-random")


def test_rewritten():
    rule.assert_rewrites(
        """
        import random
        import torchvision.transforms as T
        crop = T.RandomCrop(8)
        def pair(image, mask):
            random.seed(1)
            image = crop(image)
            random.seed(1)
            return image, crop(mask)
        """,
        """
        import random
        import torchvision.transforms as T
        <OldRandomCrop>
        crop = OldRandomCrop(8)
        def pair(image, mask):
            random.seed(1)
            image = crop(image)
            random.seed(1)
            return image, crop(mask)
        """,
    )


def test_left_alone():
    rule.assert_leaves("import random\nrandom.seed(1)\nx = random.random()")
