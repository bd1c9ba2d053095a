"""What the runtime asks of the interpreter. It needs no torch, so it also runs on the newest Python."""

from types import ModuleType

from migrate.legacy.project import owners
from migrate.legacy.runtime.switches import provide


def test_an_attribute_stays_old_in_code_that_python_has_specialised(monkeypatch):
    module = ModuleType("library")
    module.value = "modern"
    provide(module, "value", "old")
    monkeypatch.setitem(owners, "project.py", True)
    seen = eval(compile("{module.value for _ in range(100)}", "project.py", "eval"), {"module": module})
    assert (seen, module.value, hasattr(module, "absent")) == ({"old"}, "modern", False)
