"""pandas 0.23. Its msgpack format is gone, and a pickle stands in for it, as it does in migrated code."""

import numbers
from typing import Any

from ...differences.helpers import pandas as helpers
from ..runtime.importing import when_library_imported
from ..runtime.switches import Function, replaces, switch_property
from ..tracing.recorder import relied

RULE = "pandas"
STATISTICS = ("mean", "std", "var", "median", "sem", "quantile", "corr", "cov")


@when_library_imported("pandas")
def _lost_members(pandas: Any) -> None:
    both = pandas.DataFrame, pandas.Series

    @replaces(both, "to_msgpack")
    def to_msgpack(modern: None, self: Any, path_or_buf: Any, compress: str | None = None) -> None:
        relied("pandas-msgpack", "pandas writes no msgpack today; save the table with to_pickle")
        self.to_pickle(path_or_buf)

    @replaces(both, "as_matrix", "get_values")
    def as_matrix(modern: None, self: Any, columns: Any = None) -> Any:
        relied(RULE, "as_matrix and get_values are to_numpy today")
        return (self if columns is None else self.reindex(columns=columns)).to_numpy(copy=True)

    @replaces(both, "append")
    def append(modern: None, *args: Any, **kwargs: Any) -> Any:
        relied(RULE, "a table has no append today")
        return helpers.append_rows(*args, **kwargs)

    def ix(self: Any) -> Any:
        relied(RULE, "ix is gone")
        return helpers.ByLabelOrPosition(self)

    for kind in both:
        switch_property(kind, "ix", ix)


@when_library_imported("pandas")
def _arguments(pandas: Any) -> None:
    @replaces(pandas.DataFrame, "drop")
    def drop(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) != 2:
            return modern(self, *args, **kwargs)
        relied(RULE, "axis must be passed by name today")
        return modern(self, args[0], axis=args[1], **kwargs)

    @replaces((pandas.DataFrame, pandas.Series), "fillna")
    def fillna(modern: Function, self: Any, *args: Any, method: str | None = None, **kwargs: Any) -> Any:
        if method is None:
            return modern(self, *args, **kwargs)
        relied(RULE, "fillna takes no method today; use ffill() or bfill()")
        return (self.ffill if method in ("ffill", "pad") else self.bfill)(**kwargs)

    @replaces(pandas, "read_csv", "read_table")
    def read(modern: Function, *args: Any, **kwargs: Any) -> Any:
        if "delim_whitespace" in kwargs:
            relied(RULE, "delim_whitespace is gone")
            kwargs |= {"sep": r"\s+"} if kwargs.pop("delim_whitespace") else {}
        return modern(*args, **kwargs)

    @replaces(pandas.Series, "to_csv")
    def to_csv(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        if "header" not in kwargs:
            relied(RULE, "a Series was saved with no header")
        return modern(self, *args, **{"header": False} | kwargs)

    @replaces((pandas.DataFrame, pandas.api.typing.DataFrameGroupBy), *STATISTICS)
    def statistic(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return modern(self, *args, **kwargs)
        except (TypeError, ValueError):
            result = modern(self, *args, **{"numeric_only": True} | kwargs)
        relied(RULE, "statistics left out columns of text, and raise today")
        return result


@when_library_imported("pandas")
def _labels(pandas: Any) -> None:
    def by_position(modern: Function, self: Any, key: Any, *value: Any) -> Any:
        if not isinstance(key, numbers.Integral) or not helpers.ByLabelOrPosition(self).is_position(key, self.index):
            return modern(self, key, *value)
        relied(RULE, "a whole number was a position in a Series with other labels")
        return self.iloc.__setitem__(key, *value) if value else self.iloc[key]

    replaces(pandas.Series, "__getitem__", "__setitem__")(by_position)

    def label_of(name: str) -> None:
        @replaces(pandas.Series, f"arg{name}")
        def label(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
            if not self.index.equals(pandas.RangeIndex(len(self))):
                relied(RULE, f"arg{name} of a Series gave a label, and gives a position today")
            return getattr(self, f"idx{name}")(*args, **kwargs)

    label_of("max")
    label_of("min")

    @replaces(pandas, "concat")
    def concat(modern: Function, objs: Any, *args: Any, **kwargs: Any) -> Any:
        objs = objs if hasattr(objs, "keys") else list(objs)
        today = modern(objs, *args, **kwargs)
        old = today if "sort" in kwargs else helpers.concat_and_sort(objs, *args, **kwargs)
        if not all(mine.equals(other) for mine, other in zip(old.axes, today.axes, strict=True)):
            relied(RULE, "concat sorted the labels of the other axis where they differed, and keeps their order today")
        return old

    @replaces(pandas.DataFrame, "__init__")
    def from_rows(modern: Function, self: Any, data: Any = None, *args: Any, **kwargs: Any) -> None:
        if type(data) is list and data and all(type(row) is dict for row in data) and len(args) < 2:
            keys = list(dict.fromkeys(key for row in data for key in row))
            if kwargs.get("columns") is None and len({type(key) for key in keys}) == 1 and keys != sorted(keys):
                relied(RULE, "the columns of a list of dicts were sorted")
                kwargs["columns"] = sorted(keys)
        modern(self, data, *args, **kwargs)


@when_library_imported("pandas")
def _views(pandas: Any) -> None:
    """A column, and the array of `values`, were views of their table."""

    @replaces(pandas.DataFrame, "__getitem__", "__getattr__")
    def column(modern: Function, self: Any, key: Any) -> Any:
        found = modern(self, key)
        if isinstance(found, pandas.Series) and isinstance(key, str | int):
            object.__setattr__(found, "_taken_from", (self, key))
        return found

    def write_back(series: Any) -> None:
        table, key = vars(series).get("_taken_from", (None, None))
        if table is not None and key in table and table.index.equals(series.index):
            relied(RULE, "a column was a view of its table, and is a copy today")
            table[key] = series

    @replaces(pandas.Series, "fillna", "replace", "clip", "interpolate", "where", "mask")
    def in_place(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        result = modern(self, *args, **kwargs)
        if kwargs.get("inplace"):
            write_back(self)
        return result

    empty = pandas.Series(dtype=float)

    @replaces((pandas.Series, type(empty.loc), type(empty.iloc)), "__setitem__")
    def write(modern: Function, self: Any, key: Any, value: Any) -> None:
        modern(self, key, value)
        write_back(self if isinstance(self, pandas.Series) else self.obj)
