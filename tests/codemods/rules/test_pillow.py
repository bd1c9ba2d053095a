from tests.codemods.rules.alone import Alone

rule = Alone("pillow")


def test_rewritten():
    rule.assert_rewrites(
        """
        from PIL import Image
        small = Image.new('L', (4, 4)).resize((2, 2), Image.CUBIC)
        """,
        """
        from PIL import Image
        small = Image.new('L', (4, 4)).resize((2, 2), Image.BICUBIC)
        """,
    )


def test_left_alone():
    rule.assert_leaves("from PIL import Image\nsmall = Image.new('L', (4, 4)).resize((2, 2), Image.BILINEAR)")
