from tests.codemods.rules.alone import Alone

rule = Alone("library-api")


def test_reported():
    rule.assert_reports(
        """
        import PIL.Image
        ok = PIL.Image.isImageType(1)
        """,
        "review",
        "PIL.Image.isImageType is gone",
    )


def test_left_alone():
    rule.assert_leaves("from PIL import Image\npicture = Image.new('L', (1, 1))")
