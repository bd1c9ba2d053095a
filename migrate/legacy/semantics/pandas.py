"""pandas' msgpack format is gone. A pickle stands in for it, as it does in migrated code."""

from typing import Any

from ..runtime.importing import when_imported
from ..runtime.switches import replaces
from ..tracing.recorder import relied


def _restore(pandas: Any) -> None:
    if not hasattr(pandas, "read_pickle") or hasattr(pandas, "read_msgpack"):  # a project's own, or an old one
        return

    @replaces((pandas.DataFrame, pandas.Series), "to_msgpack")
    def to_msgpack(modern: None, self: Any, path_or_buf: Any, compress: str | None = None) -> None:
        relied("pandas-msgpack", "pandas writes no msgpack today; save the table with to_pickle")
        self.to_pickle(path_or_buf)


when_imported("pandas", _restore)
