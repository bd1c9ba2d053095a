from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-images")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torchvision.utils import save_image
        save_image(torch.rand(4, 3, 2, 2), 'a.png')
        """,
        """
        from torchvision.utils import save_image
        <old_make_grid>
        <old_save_image>
        old_save_image(torch.rand(4, 3, 2, 2), 'a.png')
        """,
    )


def test_left_alone():
    rule.assert_leaves("def save_image(batch, path):\n    pass\nsave_image(torch.rand(3, 2, 2), 'a.png')")
