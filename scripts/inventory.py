"""Describe public names as JSON. It runs on Python 3.6 and later.

Standard input has {"modules": [...]}, to list what those modules offer, or {"names": [...]}, to look those up.
The first argument is the file to write.
"""

import enum
import importlib
import inspect
import json
import sys
import warnings

ABSENT = object()


def find(dotted):
    owner, _, name = dotted.rpartition(".")
    holder = find(owner) if owner else None
    if holder is ABSENT:
        return ABSENT
    try:
        if owner and hasattr(holder, name):
            return getattr(holder, name)
        return importlib.import_module(dotted)
    except Exception:  # libraries explain a removed name with errors of their own
        return ABSENT


def default_text(value):
    if value is inspect.Parameter.empty:
        return None
    if isinstance(value, enum.Enum):
        return repr(int(value)) if isinstance(value, int) else type(value).__name__ + "." + value.name
    if isinstance(value, (tuple, list)):
        return "(" + ", ".join(map(default_text, value)) + ")"
    if isinstance(value, float):
        return repr(float(value))  # NumPy's own prints its type today
    if value is None or isinstance(value, (bool, int, str, bytes)):
        return repr(value)
    return "<" + getattr(value, "__name__", type(value).__name__) + ">"


def parameters(value):
    """Name, kind and default of each. None where the signature is not known."""
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [each.name, each.kind.name, default_text(each.default)] for each in found if each.name not in ("self", "cls")
    ]


def is_offered(module, name):
    """Whether it is the library's own, and not just something that the module imports."""
    if name in getattr(module, "__all__", ()):
        return True
    value, package = getattr(module, name, None), module.__name__.partition(".")[0]
    if name.startswith("_") or inspect.ismodule(value):
        return False
    home = getattr(value, "__module__", None) or package
    return home.partition(".")[0].lstrip("_") == package or (
        type(value).__module__ == "builtins" != home and not callable(value)
    )


def offered(module_names):
    """Each name with its owner. A member is listed once, under the first class that has it."""
    names, seen = {}, set()
    for module_name in module_names:
        module = importlib.import_module(module_name)
        names[module_name] = "module"
        for name in sorted(filter(lambda name: is_offered(module, name), dir(module))):
            names[module_name + "." + name] = "module"
            value = getattr(module, name, None)
            if inspect.isclass(value) and value.__module__ != "builtins" and value not in seen:
                seen.add(value)
                members = (member for member in dir(value) if not member.startswith("_"))
                names.update((module_name + "." + name + "." + member, "class") for member in members)
    return names


def main():
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    owners = offered(request["modules"]) if "modules" in request else dict.fromkeys(request["names"])
    values = ((name, find(name)) for name in owners)
    found = {
        name: {"owner": owners[name], "parameters": parameters(value)} for name, value in values if value is not ABSENT
    }
    with open(sys.argv[1], "w") as file:
        json.dump(found, file)


if __name__ == "__main__":
    main()
