from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-names")


def test_rewritten():
    rule.assert_rewrites(
        """
        import torchvision.transforms as T
        crop = T.RandomSizedCrop(224)
        """,
        """
        import torchvision.transforms as T
        crop = T.RandomResizedCrop(224)
        """,
    )


def test_left_alone():
    rule.assert_leaves("class Scale:\n    pass\nScale()")
