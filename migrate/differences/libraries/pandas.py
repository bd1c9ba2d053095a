from typing import Any

from ..entry import Behaviour, ChangedDefault, Library, MovedArguments, Renamed, RenamedMethod, ReportedBehaviour

NOTES = "https://pandas.pydata.org/docs/whatsnew/v{}.0.html"
TABLE = """import io
import pandas as pd
table = pd.DataFrame({'name': ['x', 'y', 'z'], 'b': [1.5, None, 0.5], 'a': [4, 9, 2]}, index=[2, 1, 0])
"""
SHOWN = "r = [each.to_csv(header=True) for each in ({})]"


def facts(version: str, example: str) -> dict[str, Any]:
    return {"rule": "pandas", "changed_in": version, "link": NOTES.format(version), "example": TABLE + example}


def of_both(*members: str) -> tuple[str, ...]:
    return tuple(f"pandas.{kind}.{member}" for kind in ("DataFrame", "Series") for member in members)


LIBRARY = Library(
    "pandas",
    "pandas",
    "0.23",
    (
        Behaviour(
            name="pandas.DataFrame.as_matrix",
            covers=of_both("as_matrix", "get_values"),
            **facts("1.0", "a = table['a'].as_matrix()\na += 1\nr = [a.tolist(), table.as_matrix(['name']).tolist()]"),
        ),
        Behaviour(
            name="pandas.DataFrame.ix",
            covers=of_both("ix"),
            **facts(
                "1.0",
                "table.ix[0, 2] = 7\ntable.ix[1, 'new'] = 1\n"
                + SHOWN.format("table.ix[0, 1:3], table.ix[2:1, ['a']], table.ix[table.a > 4, -1], table.ix[0], table.ix[:, 'a']")
                + " + [table.ix[0, 0], table.ix[0].ix[0], int(table.set_index('name').ix[1, 'a'])]",
            ),
        ),
        Behaviour(
            name="pandas.DataFrame.append",
            covers=of_both("append"),
            **facts(
                "2.0",
                "same = table.append(table)\nother = table.append(table[['b']], ignore_index=True)\n"
                "row = table.append({'z': 1.5, 'name': 'w', 'c': 2.5}, ignore_index=True)\n"
                "first = pd.DataFrame().append(table)\nseries = table.a.append(table.a)\n"
                + SHOWN.format("same, other, row, first, series"),
            ),
        ),
        *(
            RenamedMethod(name=f"pandas.{name}", new=new, **facts(version, example))
            for name, new, version, example in (
                ("DataFrame.iteritems", "items", "2.0", "r = [name for name, _ in table.iteritems()]"),
                ("Series.iteritems", "items", "2.0", "r = [[int(i), x] for i, x in table['name'].iteritems()]"),
                ("DataFrame.applymap", "map", "3.0", "r = table.applymap(str).values.tolist()"),
            )
        ),
        Behaviour(
            name="pandas.DataFrame.drop(...)",
            **facts("2.0", "r = list(table.drop('a', 1).columns)"),
        ),
        Behaviour(
            name="pandas.DataFrame.fillna(method=)",
            covers=of_both("fillna(method=)", "fillna(value=)"),
            **facts("3.0", "r = table.fillna(method='ffill').b.tolist()"),
        ),
        Behaviour(
            name="a column's inplace method changed its table",
            **facts("3.0", "table['b'].fillna(0, inplace=True)\nr = table.b.tolist()"),
        ),
        ReportedBehaviour(
            name="a write to a column changed its table",
            **facts("3.0", "table['a'][0] = 7\ncolumn = table.a\ncolumn.iloc[0] = 8\nr = table.a.tolist()"),
        ),
        ReportedBehaviour(
            name="values could be written", **facts("3.0", "a = table['a'].values\na[0] = 7\nr = table.a.tolist()")
        ),
        Behaviour(
            name="a whole number was a position in a Series with other labels",
            needs_run=True,
            **facts("3.0", "r = [row[0] for _, row in table.iterrows()]"),
        ),
        Behaviour(
            name="argmax and argmin gave a label",
            needs_run=True,
            **facts("1.0", "r = [int(table['a'].argmin()), table.set_index('name')['a'].argmax()]"),
        ),
        Behaviour(
            name="pandas.Series.to_csv(header=)", needs_run=True, **facts("1.0", "r = table['a'].to_csv()")
        ),
        Behaviour(
            name="statistics left out columns of text",
            needs_run=True,
            **facts("2.0", "r = [table.mean().tolist(), table.groupby('a').mean().shape]"),
        ),
        Behaviour(
            name="pandas.concat(sort=)",
            needs_run=True,
            **facts("1.0", "a = pd.concat([table, table[['b']]])\nb = pd.concat([table, table])\nr = [list(a), list(b)]"),
        ),
        Behaviour(
            name="the keys of a list of dicts were sorted",
            needs_run=True,
            **facts("0.25", "r = pd.DataFrame([{'b': 1, 'a': 2}]).values.tolist()"),
        ),
        Behaviour(
            name="pandas.read_csv(delim_whitespace=)",
            covers=("pandas.read_table(delim_whitespace=)",),
            **facts("3.0", "r = pd.read_csv(io.StringIO('a  b\\n1 2'), delim_whitespace=True).values.tolist()"),
        ),
        MovedArguments(
            name="pandas.read_csv",
            position=1,
            keywords=("sep", "delimiter", "header", "names", "index_col", "usecols"),
            **facts("2.0", "r = pd.read_csv(io.StringIO('a;b\\n1;2'), ';').values.tolist()"),
        ),
        MovedArguments(
            name="pandas.concat",
            position=1,
            keywords=("axis", "join"),
            **facts("2.0", "r = pd.concat([table, table], 1).shape"),
        ),
        ChangedDefault(
            name="pandas.get_dummies",
            keyword="dtype",
            position=7,
            was="'uint8'",
            **facts("2.0", "r = repr(pd.get_dummies(table['name']).values.tolist())"),
        ),
        Renamed(
            name="pandas.scatter_matrix", new="pandas.plotting.scatter_matrix", **facts("0.24", "r = callable(pd.scatter_matrix)")
        ),
    ),
    compared=("pandas",),
    rewritten_by={"pandas-msgpack": of_both("to_msgpack")},
    reported_by={"pandas-msgpack": ("pandas.read_msgpack",)},
    without_effect={
        "the default is only spelled in another way": (
            "pandas.*(copy=)", "pandas.*(inplace=)", "pandas.read_*(sep=)", "pandas.read_*(delimiter=)",
            "pandas.read_*(names=)", "pandas.read_*(decimal=)", "pandas.read_*(parse_dates=)", "pandas.read_json(convert_*=)",
            "pandas.read_json(dtype=)", "pandas.read_json(keep_default_dates=)", "pandas.read_parquet(engine=)",
            "pandas.to_datetime(exact=)", "pandas.to_datetime(utc=)", "pandas.to_timedelta(unit=)", "pandas.HDFStore(mode=)",
            "pandas.Timestamp(tz=)", "pandas.*Index(freq=)", "pandas.DatetimeIndex(*first=)", "pandas.DatetimeIndex(tz=)",
            "pandas.DatetimeIndex(ambiguous=)", *of_both("*(skipna=)", "*(bool_only=)", "cum*(axis=)"),
        ),
        "it changes only the speed, or the bytes of a file": ("pandas.to_datetime(cache=)", "pandas.*to_pickle(protocol=)"),
    },
)  # fmt: skip
