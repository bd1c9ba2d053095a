"""Python's builtins, its containers' methods and the parts of the standard library that carry facts."""

import sys

from migrate.facts import python2
from migrate.facts.library import dtypes, indexing, operators
from migrate.facts.state import Call
from migrate.facts.values import (
    ANYTHING,
    BOOL,
    COUNT,
    FLOAT,
    INT,
    NONE,
    NOTHING,
    STR,
    UNKNOWN,
    DType,
    Fact,
    Kind,
    Mark,
    Value,
    constant,
    fact,
    join,
    size,
    tuple_of,
)
from migrate.sources.origin import Dialect

OPTIONS = "argparse.Namespace"
NAMED_TUPLE = "collections.namedtuple"
RESULTS = {
    "builtins.str": STR, "builtins.repr": STR, "builtins.bool": BOOL, "builtins.isinstance": BOOL,
    "builtins.hasattr": BOOL, "builtins.any": BOOL, "builtins.all": BOOL, "builtins.print": NONE, "time.time": FLOAT,
    "random.random": FLOAT, "random.uniform": FLOAT, "random.randint": INT, "random.randrange": INT,
    "math.floor": INT, "math.ceil": INT,
}  # fmt: skip
COLLECTING = frozenset(
    f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter")
) | {"collections.deque", "random.sample", "itertools.cycle", "itertools.islice"}
MAPPINGS = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict", "collections.Counter")


def elements(call: Call, position: int) -> Fact:
    return call.arg(position).map(lambda iterable: indexing.element(call.state, iterable))


def call_function(name: str, call: Call) -> Value | Fact:
    state, first = call.state, call.arg(0)
    if name in python2.GAVE_FLOATS and state.source.dialect is Dialect.PYTHON_2:
        return FLOAT
    if name in RESULTS:
        return RESULTS[name]
    if name in ("copy.deepcopy", "copy.copy", "builtins.abs", "tqdm.tqdm"):
        return first
    if name in ("builtins.__import__", "importlib.import_module") and isinstance(module := first.const, str):
        return _library_module(module, gives_package=name == "builtins.__import__" and not call.get(3, "fromlist"))
    if name in ("builtins.int", "builtins.float"):
        number = INT if name == "builtins.int" else FLOAT
        return number.marked(first.one.marks & Mark.NON_NEGATIVE)
    if name == "builtins.round":
        return Value(Kind.NUMBER) if len(call.args) > 1 else INT
    if name.startswith("math."):
        return FLOAT
    if name == "builtins.len":
        return first.map(lambda sized: _length(call, sized))
    if name == "builtins.type" and len(call.args) == 1:
        return first.map(_type_of)
    if name == NAMED_TUPLE:
        return _named_tuple_class(call)
    if name == "argparse.Namespace":
        for option, value in call.keywords.items():
            state.write(state.options[option], value)
        return Value(Kind.OBJECT, const=OPTIONS)
    return _call_on_collections(name, call)


def _call_on_collections(name: str, call: Call) -> Value | Fact:
    state, first = call.state, call.arg(0)
    if name in ("builtins.range", "builtins.xrange", "tqdm.trange", "itertools.count"):
        rising = len(call.args) < 2 or (len(call.args) == 2 and first.one.has(Mark.NON_NEGATIVE))
        length = first.const if len(call.args) == 1 and type(first.const) is int else None
        return state.collection(call.node, COUNT if rising else INT, length=length)
    if name in COLLECTING:
        return _collect(name, call)
    if name == "builtins.enumerate":
        return state.pairs(call.node, [COUNT, elements(call, 0)])
    if name in ("builtins.zip", "itertools.product"):
        if call.more_args:
            return _transposed(call)
        return state.pairs(call.node, [elements(call, at) for at in range(len(call.args))])
    if name in ("builtins.next", "random.choice"):
        return join(elements(call, 0), *call.args[1:])
    if name in ("builtins.max", "builtins.min"):
        return elements(call, 0) if len(call.args) == 1 else join(*call.args) or ANYTHING
    if name == "builtins.sum":
        return operators.binary(state, call.node, "add", call.get(1) or fact(COUNT), elements(call, 0) or ANYTHING)
    if name in MAPPINGS:
        return _mapping(name, call)
    return UNKNOWN


def _library_module(dotted: str, gives_package: bool) -> Value:
    package = dotted.partition(".")[0]
    if package not in ("torch", "torchvision", "numpy") and package not in sys.stdlib_module_names:
        return UNKNOWN
    return Value(Kind.NAME, const=package if gives_package else dotted)


def _named_tuple_class(call: Call) -> Value:
    fields = call.arg(1, "field_names").one
    listed = call.state.items(fields) if fields.is_sequence else None
    names = (
        fields.const.replace(",", " ").split()
        if isinstance(fields.const, str)
        else [name.const for name in listed or ()]
    )
    return Value(Kind.OBJECT, const=NAMED_TUPLE, ref=tuple(names)) if names and None not in names else UNKNOWN


def named_tuple(fields: tuple[str, ...], call: Call) -> Value:
    """A tuple whose `const` holds the names of its fields."""
    return tuple_of(call.get(position, name) or ANYTHING for position, name in enumerate(fields)).but(const=fields)


def _length(call: Call, sized: Value) -> Value:
    if sized.kind in (Kind.TENSOR, Kind.ARRAY):
        return size(sized.shape[0]) if sized.shape else COUNT
    return size(call.state.length(sized)) if sized.is_sequence else COUNT


def _collect(name: str, call: Call) -> Value:
    state, source = call.state, call.arg(0).one
    if not call.args:
        return state.collection(call.node, NOTHING)
    items = state.items(source) if source.is_sequence else None
    if items is not None and name in ("builtins.list", "builtins.tuple"):
        return tuple_of(items) if name == "builtins.tuple" else state.literal((call.node, len(items)), items)
    return state.collection(call.node, elements(call, 0), Kind.TUPLE if name == "builtins.tuple" else Kind.LIST)


def _transposed(call: Call) -> Value:
    """`zip(*rows)`."""
    columns = None if call.args else call.rest.one.items
    if columns is None:
        return UNKNOWN
    return tuple_of(call.state.collection((call.node, at), column, Kind.TUPLE) for at, column in enumerate(columns))


def _mapping(name: str, call: Call) -> Value:
    state = call.state
    if name == "collections.Counter":
        return state.collection(call.node, COUNT, Kind.DICT)
    mapping = state.collection(call.node, join(*call.keywords.values()), Kind.DICT)
    if name == "collections.defaultdict":
        default = {"builtins.list": state.collection((call.node, "default"), NOTHING), "builtins.int": INT}
        state.add(mapping, default.get(call.arg(0).name or "", UNKNOWN))
    elif call.args:
        source = call.arg(0).one
        pair = elements(call, 0).one.items or ()
        state.add(
            mapping, state.contents(source) if source.kind is Kind.DICT else pair[1] if len(pair) == 2 else UNKNOWN
        )
    return mapping


def _type_of(value: Value) -> Value:
    if value.kind is Kind.INSTANCE:
        return Value(Kind.CLASS, ref=value.ref)
    return Value(Kind.OBJECT, value.dtype, const="torch.dtype") if value.is_tensor else UNKNOWN


def call_method(name: str, container: Value, call: Call) -> Value | Fact:
    """A method of a list, set, tuple, dict or string."""
    state = call.state
    if container.kind is Kind.STR:
        if name in ("split", "splitlines"):
            return state.collection(call.node, STR)
        return STR if name in ("format", "join", "strip", "replace", "lower", "upper") else UNKNOWN
    if name in ("append", "appendleft", "add", "insert", "setdefault") and call.args:
        state.add(container, call.args[-1])
        return state.contents(container) if name == "setdefault" else NONE
    if name in ("extend", "update"):
        state.add(container, call.arg(0).map(state.contents) if container.kind is Kind.DICT else elements(call, 0))
        return NONE
    if name in ("pop", "popleft", "get", "next", "sort", "reverse", "remove", "clear"):
        if name != "get":
            state.add(container, NOTHING)
        return join(state.contents(container), *call.args[1:])
    if name in ("items", "iteritems"):
        return state.pairs(call.node, [state.keys(container), state.contents(container)])
    if name in ("keys", "values", "iterkeys", "itervalues"):
        return state.collection(call.node, state.keys(container) if "keys" in name else state.contents(container))
    return container if name == "copy" else COUNT if name in ("index", "count") else UNKNOWN


def declare_option(call: Call) -> None:
    """`parser.add_argument(...)` tells the type of `args.NAME`, though not its value."""
    flags = [flag for arg in call.args if isinstance(flag := arg.const, str)]
    if not flags:
        return
    long_flag = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = call.const(None, "dest") or long_flag.lstrip("-").replace("-", "_")
    dtype = dtypes.named_by(call.keywords["type"]) if "type" in call.keywords else None
    value = UNKNOWN
    if call.const(None, "action") in ("store_true", "store_false"):
        value = join(constant(True), constant(False)).one
    elif dtype in (DType.FLOAT, DType.LONG) and "nargs" not in call.keywords and "action" not in call.keywords:
        value = Value(Kind.NUMBER, dtype)
    call.state.write(call.state.options[str(name)], value)
