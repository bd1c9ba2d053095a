"""Loading what old torch saved."""


def with_todays_keys(own, state):
    """`state` with the keys of `own`, where old names of layers had dots, as in `norm.1`."""
    import re

    def pieces(key):
        return tuple(re.findall(r"\d+|[^\d._]", key))

    alike = {}
    for key in own:
        alike.setdefault(pieces(key), []).append(key)
    renamed = {}
    for key in state:
        if key not in own and isinstance(key, str):
            pattern = "[._]?".join(map(re.escape, key.split(".")))
            found = [new for new in alike.get(pieces(key), []) if re.fullmatch(pattern, new)]
            if len(found) > 1:
                raise KeyError(f"{key} could be any of {found}")
            if found:
                renamed[key] = found[0]
    if not renamed:
        return state
    replaced = set(renamed.values())
    return {renamed.get(key, key): value for key, value in state.items() if key not in replaced}


def module_place(module):
    """The file or folder of its top package, which is not imported."""
    import importlib.util

    spec = importlib.util.find_spec(module.partition(".")[0])
    return spec and (spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or []), None))


def is_project_module(module):
    import sysconfig

    place = module if module == "__main__" else module_place(module)
    return bool(place) and "-packages" not in place and not place.startswith(sysconfig.get_path("stdlib"))


def trusted_name(module, name, is_own=is_project_module):
    """What a checkpoint may name: layers, optimisers, containers, the project's own, and torch's safe globals."""
    import pickle
    import pkgutil
    import re

    import torch

    harmless = r"""(?x) torch\.(nn\.modules|optim)\.\w+:_?[A-Z]\w* | torch\.(nn\.functional|nn\.init|_C\._nn):[a-z]\w*
        | torch\.nn\.(parallel\.data_parallel|utils\.(weight_norm|spectral_norm|rnn)):[A-Z]\w*
        | torch\.utils\.(hooks|data\.dataset):[A-Z]\w* | torchvision\.(models|transforms)[\w.]*:_?[A-Z]\w*
        | torch:(relu|selu|tanh|sigmoid|exp|log|abs|sign|sqrt|sin|cos|cat|stack|add|mul|sum|mean|max|min|conv\dd)
        | builtins:(object|bool|int|float|str|bytes|tuple|list|dict|set|frozenset|range|slice)
        | collections:(deque|defaultdict|OrderedDict|Counter) | datetime:(date|time|datetime|timedelta|timezone)
        | argparse:Namespace | optparse:Values | types:SimpleNamespace | pathlib[\w.]*:\w*Path | functools:partial
        | numpy:(ndarray|matrix|dtype|bool|u?int\d+|float\d+) | numpy\.random[\w.]*:RandomState"""
    for allowed in torch.serialization.get_safe_globals():
        if (getattr(allowed, "__module__", None), getattr(allowed, "__qualname__", None)) == (module, name):
            return allowed
    if re.fullmatch(harmless, f"{module}:{name}") or is_own(module):
        found = pkgutil.resolve_name(f"{module}:{name}")
        home = getattr(found, "__module__", None)  # a module also holds all that it imports
        if home and hasattr(found, "__name__") and (re.fullmatch(harmless, f"{home}:{found.__name__}") or is_own(home)):
            return found
    raise pickle.UnpicklingError(f"{module}.{name} is refused; torch.serialization.add_safe_globals allows it")


def rebuilt(saved, find=trusted_name, made=None):
    """Make the objects that `torch-migrate convert` wrote down as plain data. All else stays as it is."""
    import collections

    import torch

    made = {} if made is None else made

    def build(part):
        if id(part) in made:
            return made[id(part)]
        if type(part) in (collections.OrderedDict, torch.Tensor) and hasattr(part, "_recipe_v1"):
            return follow(part, *part._recipe_v1)
        if type(part) is tuple:
            return tuple(map(build, part))
        made[id(part)] = part
        if type(part) in (list, dict, collections.OrderedDict):
            for key in range(len(part)) if type(part) is list else list(part):
                part[key] = build(part[key])
        return part

    def follow(part, how, name, args=(), state=None, elements=(), entries=()):
        if how == "array":
            return made.setdefault(id(part), part.cpu().numpy())
        if how == "method" and not name.startswith("__"):
            return getattr(type(build(args[0])), name).__get__(build(args[0]))
        maker = find(*name.split(":"))
        if how == "name":
            return maker
        if not isinstance(maker, type) and maker not in torch.serialization.get_safe_globals():
            raise TypeError(f"{name} is not a class; torch.serialization.add_safe_globals lets a file call it")
        made[id(part)] = new = maker(*build(args)) if how == "call" else maker.__new__(maker, *build(args))
        for element in build(elements):
            new.append(element)
        for key, value in build(entries):
            new[key] = value
        if state is not None and hasattr(type(new), "__setstate__"):
            new.__setstate__(build(state))
        elif state is not None:
            fields, slots = build(state) if type(state) is tuple else (build(state), {})
            if fields:
                vars(new).update(fields)
            for slot, value in slots.items():
                setattr(new, slot, value)
        return new

    return build(saved)
