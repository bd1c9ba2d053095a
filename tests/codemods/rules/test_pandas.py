import pytest

from tests.codemods.rules.alone import Alone, assert_no_rule_minds

rule = Alone("pandas")


def test_rewritten():
    rule.assert_rewrites(
        """
        import pandas as pd
        table = pd.read_csv('a')
        table = table.append(table)
        """,
        """
        import pandas as pd
        <append_rows>
        table = pd.read_csv('a')
        table = append_rows(table, table)
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "import pandas\nrows = []\nrows.append(1)",
        "import pandas, numpy as np\nrows = np.append([1], [2])",
        "import pandas\nclass A:\n    ix = [1]\n    def as_matrix(self): pass\ndef f(a): return a.ix[0], a.as_matrix()",
        "import pandas as pd\nbest = pd.read_csv('a').values.argmax()",
        "import pandas as pd\ntable = pd.read_csv('a')\ntable.loc[0, 'a'] = 1\ntable['b'] = 2",
        "def f(table): return table.ix[0]",
    ],
)
def test_left_alone_by_every_rule(code):
    assert_no_rule_minds(code)
