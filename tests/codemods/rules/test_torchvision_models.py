from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-models")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torchvision import models
        body = nn.Sequential(*list(models.vgg16().children())[:-1])
        """,
        """
        from torchvision import models
        <with_old_layers>
        body = nn.Sequential(*list(with_old_layers(models.vgg16()).children())[:-1])
        """,
    )


def test_left_alone():
    rule.assert_leaves("from torchvision import models\nbody = models.vgg16().features")
