from tests.codemods.rules.alone import Alone

rule = Alone("torchvision-behaviour")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torchvision import datasets
        images = datasets.CIFAR100('.', train=False).test_data
        """,
        """
        from torchvision import datasets
        images = datasets.CIFAR100('.', train=False).data
        """,
    )


def test_left_alone():
    rule.assert_leaves("class Split:\n    train_labels = [1]\nlabels = Split().train_labels")
