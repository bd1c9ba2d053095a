from tests.codemods.rules.alone import Alone

rule = Alone("pandas-msgpack")


def test_rewritten():
    rule.assert_rewrites(
        """
        import pandas as pd
        pd.DataFrame().to_msgpack('log')
        """,
        """
        import pandas as pd
        pd.DataFrame().to_pickle('log')
        """,
    )


def test_left_alone():
    rule.assert_leaves("import msgpack\ndata = msgpack.packb([1])")
