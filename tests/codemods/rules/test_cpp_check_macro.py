from tests.codemods.rules.alone import Alone

rule = Alone("cpp-check-macro")


def test_rewritten():
    rule.assert_rewrites(
        'AT_CHECK(n < 9, "too many: ", n);',
        'TORCH_CHECK(n < 9, "too many: ", n);',
    )


def test_left_alone():
    rule.assert_leaves("MY_AT_CHECK(n); assert(n);")
