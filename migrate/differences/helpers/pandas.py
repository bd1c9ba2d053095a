"""What pandas 0.23 had."""


def append_rows(table, other, ignore_index=False, verify_integrity=False, sort=None):
    """DataFrame.append and Series.append, which pandas 2 removed."""
    import pandas as pd

    if not isinstance(table, (pd.DataFrame, pd.Series)):
        return table.append(other)
    parts = list(other) if isinstance(other, (list, tuple)) else [other]
    if table.ndim == 2 and isinstance(other, (dict, pd.Series)):
        row = pd.Series(other)
        columns = [*table.columns, *row.index.difference(table.columns)]
        row = row.reindex(columns).to_frame().T.infer_objects().rename_axis(table.index.name)
        table, parts = table.reindex(columns=columns), [row]
    elif table.ndim == 2 and not isinstance(parts[0], pd.DataFrame):
        rows = pd.DataFrame(parts)
        parts = [rows.reindex(columns=table.columns) if rows.columns.isin(table.columns).all() else rows]
    parts = [table, *parts]
    if table.ndim == 1:
        return pd.concat(parts, ignore_index=ignore_index, verify_integrity=verify_integrity)
    if sort is None:
        sort = len({tuple(part.columns) for part in parts} - {()}) > 1
    joined = pd.concat(parts, ignore_index=ignore_index, verify_integrity=verify_integrity, sort=sort)
    # A column without values had no say in the dtype.
    return joined if len(table) else joined.infer_objects()


class ByLabelOrPosition:
    """table.ix, which pandas 1 removed: a whole number is a position, unless the labels are numbers themselves."""

    def __init__(self, table):
        self.table = table

    def __getitem__(self, key):
        import numpy as np

        keys = key if isinstance(key, tuple) and self.table.ndim == 2 else (key,)
        if not any(map(self.is_position, keys, self.table.axes)):
            return self.table.loc[key]
        rows, *columns = map(self.positions, keys, self.table.axes)
        if columns and np.isscalar(rows) and not np.isscalar(columns[0]):
            return self.table.iloc[rows].iloc[columns[0]]  # with the dtype of the whole row
        return self.table.iloc[(rows, *columns)]

    def __setitem__(self, key, value):
        keys = key if isinstance(key, tuple) and self.table.ndim == 2 else (key,)
        labels = [axis[part] if self.is_position(part, axis) else part for part, axis in zip(keys, self.table.axes)]
        self.table.loc[tuple(labels) if len(labels) > 1 else labels[0]] = value

    def is_position(self, key, axis):
        import numpy as np

        if isinstance(key, slice):
            key = [end for end in (key.start, key.stop) if end is not None]
        return np.asarray(key).dtype.kind in "iu" and axis.get_level_values(0).dtype.kind not in "iuf"

    def positions(self, key, axis):
        import pandas as pd

        return key if self.is_position(key, axis) else pd.Series(range(len(axis)), axis).loc[key]


def concat_and_sort(objs, axis=0, join="outer", **options):
    """pd.concat as it was: the labels of the other axis are sorted, unless they are the same in all parts."""
    import pandas as pd

    objs = objs if hasattr(objs, "keys") else [part for part in objs if part is not None]
    parts = objs.values() if hasattr(objs, "keys") else objs
    labels = [part.index if axis in (1, "columns") else getattr(part, "columns", pd.Index([])) for part in parts]
    labels = [each for each in labels if len(each)]
    differ = join == "outer" and not all(each.equals(labels[0]) for each in labels)
    return pd.concat(objs, axis=axis, join=join, sort=differ, **options)
