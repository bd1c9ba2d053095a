from tests.codemods.rules.alone import Alone

rule = Alone("ffi-extension")


def test_reported():
    rule.assert_reports(
        """
        import torch.utils.ffi
        ffi = torch.utils.ffi.create_extension('_ext.roi', headers=['roi.h'], sources=['roi.c'])
        """,
        "review",
        "torch.utils.ffi is gone, so this extension cannot be built or loaded",
    )


def test_left_alone():
    rule.assert_leaves("from cffi import FFI")
