from tests.codemods.rules.alone import Alone

rule = Alone("old-pin")


def test_rewritten():
    rule.assert_rewrites(
        """
        torch==0.4.0  # for the GPU
        tqdm==4.19
        """,
        """
        torch>=2.11  # for the GPU
        tqdm>=4.19
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch\ntorchsummary==1.5.1")
