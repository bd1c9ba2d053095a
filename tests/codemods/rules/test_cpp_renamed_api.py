from tests.codemods.rules.alone import Alone

rule = Alone("cpp-renamed-api")


def test_rewritten():
    rule.assert_rewrites(
        "g(u.data<double>(), u.sum().toCDouble());",
        "g(u.data_ptr<double>(), u.sum().item<double>());",
    )


def test_left_alone():
    rule.assert_leaves("std::string s; g(s.data());")
