from tests.codemods.rules.alone import Alone

rule = Alone("cpp-dangling-list")


def test_rewritten():
    rule.assert_rewrites(
        "at::IntArrayRef shape = {n, n};",
        """
        #include <vector>
        std::vector<int64_t> shape = {n, n};
        """,
    )


def test_left_alone():
    rule.assert_leaves("at::IntArrayRef shape = u.sizes();")
