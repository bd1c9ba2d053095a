from tests.codemods.rules.alone import Alone

rule = Alone("scheduler-arguments")


def test_rewritten():
    rule.assert_rewrites(
        "plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=2, verbose=True)",
        "plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=2)",
    )


def test_left_alone():
    rule.assert_leaves("torch.optim.lr_scheduler.ReduceLROnPlateau(None, patience=2)")
