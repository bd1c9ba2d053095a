from tests.codemods.rules.alone import Alone

rule = Alone("python2-names")


def test_rewritten():
    rule.assert_rewrites(
        "is_text = isinstance('a', basestring)",
        "is_text = isinstance('a', str)",
    )


def test_left_alone():
    rule.assert_leaves("xrange = range\nsteps = xrange(3)")
