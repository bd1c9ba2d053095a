from tests.codemods.rules.alone import Alone, assert_no_rule_minds
from tests.support import migrated

rule = Alone("forked-workers")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torch.utils.data import DataLoader
        for batch in DataLoader([1, 2], num_workers=4):
            pass
        """,
        """
        from torch.utils.data import DataLoader
        <fork_workers>
        fork_workers()
        for batch in DataLoader([1, 2], num_workers=4):
            pass
        """,
    )


def test_left_alone_by_every_rule():
    assert_no_rule_minds("import torch.utils.data\nloader = torch.utils.data.DataLoader([1], num_workers=0)")


def test_a_guarded_script_gets_only_a_note_about_forking():
    result = migrated(
        "import torch.utils.data\nif __name__ == '__main__':\n    torch.utils.data.DataLoader([1], num_workers=2, collate_fn=lambda b: b)",
        "0.4",
    )
    assert (result.rules("fixed"), result.rules("note")) == (set(), {"forked-workers"})


def test_a_global_that_main_sets_for_a_dataset_is_noted():
    code = (
        "import torch.utils.data\nscale = 1\nclass Rows:\n    def __getitem__(self, i):\n        return i * scale\n"
        "if __name__ == '__main__':\n    %s = 2\n    torch.utils.data.DataLoader(Rows(), num_workers=2)"
    )
    assert migrated(code % "scale", "0.4").rules("note") == {"forked-workers"}
    assert not migrated(code % "other", "0.4").findings
