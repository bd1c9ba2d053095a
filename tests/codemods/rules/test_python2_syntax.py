from tests.codemods.rules.alone import Alone

rule = Alone("python2-syntax")


def test_rewritten():
    rule.assert_rewrites(
        """
        try:
            pass
        except IOError, error:
            raise ValueError, 'bad'
        """,
        """
        try:
            pass
        except IOError as error:
            raise ValueError('bad')
        """,
    )


def test_left_alone():
    rule.assert_leaves("text = \"print 'a'\"")
