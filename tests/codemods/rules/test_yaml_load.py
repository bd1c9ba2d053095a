from tests.codemods.rules.alone import Alone, assert_no_rule_minds

rule = Alone("yaml-load")


def test_rewritten():
    rule.assert_rewrites(
        """
        import yaml
        settings = yaml.load(open('a.yml'))
        """,
        """
        import yaml
        settings = yaml.load(open('a.yml'), Loader=yaml.FullLoader)
        """,
    )


def test_left_alone_by_every_rule():
    assert_no_rule_minds("import yaml\nx = yaml.load('1', yaml.SafeLoader), yaml.safe_load('1')")
