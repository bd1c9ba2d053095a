from tests.codemods.rules.alone import Alone

rule = Alone("python2-pickle")


def test_rewritten():
    rule.assert_rewrites(
        """
        import pickle
        with open('b.pkl', 'w') as file:
            pickle.dump([1], file)
        """,
        """
        import pickle
        with open('b.pkl', 'wb') as file:
            pickle.dump([1], file)
        """,
    )


def test_left_alone():
    rule.assert_leaves("import json\nsettings = json.load(open('a.json'))")
