from tests.codemods.rules.alone import Alone

rule = Alone("cpp-byte-mask")


def test_rewritten():
    rule.assert_rewrites(
        "t.masked_select((t > u).to(at::kByte));",
        "t.masked_select((t > u).to(at::kBool));",
    )


def test_left_alone():
    rule.assert_leaves("auto pixels = t.to(at::kByte); g(pixels);")
