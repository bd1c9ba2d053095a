"""Tables of results that inference would otherwise work out again and again."""

from typing import Generic, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")

_local: list[tuple[dict, object]] = []  # type: ignore[type-arg]


class Memo(dict[Key, Result], Generic[Key, Result]):
    """What speaks only of libraries serves every project. What is local to one would keep its trees alive."""

    def keep(self, key: Key, result: Result, is_local: bool) -> Result:
        self[key] = result
        if is_local:
            _local.append((self, key))
        return result


def forget_project() -> None:
    for memo, key in _local:
        memo.pop(key, None)
    _local.clear()
