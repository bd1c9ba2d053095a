from tests.codemods.rules.alone import Alone

rule = Alone("cpp-tensor-type")


def test_rewritten():
    rule.assert_rewrites(
        "if (u.type().is_cuda()) g(u.type().scalarType());",
        "if (u.is_cuda()) g(u.scalar_type());",
    )


def test_left_alone():
    rule.assert_leaves("g(u.device().type());")
