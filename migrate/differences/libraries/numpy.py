from typing import Any

from ..entry import Behaviour, ChangedDefault, Entry, Inlined, Library, Renamed, RenamedKeyword, RenamedMethod

NOTES = "https://numpy.org/doc/stable/release/{}.0-notes.html"
NUMPY = "import numpy as np\n"
AS_DTYPE, AS_NUMBER, OF_LIST = "np.dtype(np.{}).str", "repr(float(np.{}))", "np.asarray(np.{}([2.0, 0.5])).tolist()"
BUILTINS = {"float": "float", "int": "int", "object": "object", "str": "str", "complex": "complex", "unicode": "str"}
# By the version that removed them and by how the example uses them.
RENAMED = {
    ("2.0", AS_NUMBER): {"Inf": "inf", "Infinity": "inf", "infty": "inf", "PINF": "inf", "NaN": "nan", "NAN": "nan"},
    ("2.0", AS_DTYPE): {
        "float_": "float64", "complex_": "complex128", "cfloat": "complex128", "longfloat": "longdouble", "bool8": "bool_",
        "string_": "bytes_", "unicode_": "str_", "int0": "intp", "uint0": "uintp",
    },
    ("2.0", OF_LIST): {
        "product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any", "round_": "round", "mat": "asmatrix",
    },
    ("2.0", "np.{}.__mro__[1].__name__"): {
        name: f"exceptions.{name}" for name in ("AxisError", "ComplexWarning", "VisibleDeprecationWarning")
    },
    ("2.4", OF_LIST): {"trapz": "trapezoid", "row_stack": "vstack"},
    ("1.18", OF_LIST): {"rank": "ndim"},
}  # fmt: skip


def facts(rule: str, version: str, example: str) -> dict[str, Any]:
    return {"rule": rule, "changed_in": version, "link": NOTES.format(version), "example": NUMPY + example}


def renamed(old: str, new: str, version: str, use: str) -> Entry:
    return Renamed(name=f"numpy.{old}", new=new, **facts("numpy-alias", version, f"r = {use.format(old)}"))


LIBRARY = Library(
    "NumPy",
    "numpy",
    "1.14",
    (
        *(renamed(old, new, "1.24", AS_DTYPE) for old, new in BUILTINS.items()),
        *(renamed(old, f"numpy.{new}", *how) for how, names in RENAMED.items() for old, new in names.items()),
        renamed("alen", "len", "1.23", OF_LIST),
        Inlined(
            name="numpy.NINF",
            expression="-numpy.inf",
            modules=("numpy",),
            **facts("numpy-alias", "2.0", "r = repr(np.NINF ** 3)"),
        ),
        Inlined(
            name="numpy.math", expression="math", modules=("math",), **facts("numpy-alias", "2.0", "r = np.math.factorial(4)")
        ),
        RenamedMethod(
            name="numpy.ndarray.tostring",
            new="tobytes",
            **facts("numpy-alias", "2.3", "r = list(np.arange(3, dtype='uint8').tostring())"),
        ),
        Behaviour(name="numpy.asscalar", **facts("numpy-alias", "1.23", "r = np.asscalar(np.ones((1, 1)))")),
        Behaviour(name="numpy.in1d", **facts("numpy-alias", "2.4", "r = np.in1d([[1, 2]], [2]).tolist()")),
        Behaviour(name="numpy.asfarray", **facts("numpy-alias", "2.0", "r = np.asfarray([1]).dtype.name")),
        Behaviour(
            name="numpy.ndarray.ptp", **facts("numpy-alias", "2.0", "r = np.arange(6).reshape(2, 3).ptp(axis=1).tolist()")
        ),
        Behaviour(name="fromstring read bytes", **facts("numpy-alias", "2.3", "r = np.fromstring(b'ab', 'uint8').tolist()")),
        Behaviour(name="rows could differ in length", **facts("ragged-array", "1.24", "r = np.array([[1, 2], [3]]).tolist()")),
        Behaviour(
            name="numpy.load(allow_pickle=)",
            **facts("numpy-arguments", "1.17", "np.save('a.npy', {'a': 1})\nr = np.load('a.npy').item()"),
        ),
        Behaviour(
            name="stack took any iterable", **facts("numpy-arguments", "1.25", "r = np.stack([i] for i in (1, 2)).tolist()")
        ),
        Behaviour(name="sum took a generator", **facts("numpy-arguments", "2.4", "r = np.sum(i for i in (1, 2))")),
        Behaviour(name="copy=False could copy", **facts("numpy-arguments", "2.0", "r = np.array([1], copy=False).tolist()")),
        Behaviour(
            name="linspace took a fractional count",
            needs_run=True,
            **facts("numpy-arguments", "1.18", "r = np.linspace(0, 1, 7 / 2).tolist()"),
        ),
        Behaviour(
            name="numpy.genfromtxt(encoding=)",
            **facts("numpy-arguments", "2.0", "r = np.genfromtxt(['ab 1'], dtype=None).dtype[0].kind"),
        ),
        ChangedDefault(
            name="numpy.linalg.lstsq",
            keyword="rcond",
            position=2,
            was="-1",
            **facts("numpy-arguments", "2.0", "r = int(np.linalg.lstsq(np.diag([1] * 9 + [1e-15]), np.ones(10))[2])"),
        ),
        *(
            RenamedKeyword(name=f"numpy.{name}", old=old, new=new, **facts("numpy-arguments", version, f"r = np.{use}.tolist()"))
            for name, old, new, version, use in (
                ("percentile", "interpolation", "method", "2.4", "percentile([1, 2], 70, interpolation='lower')"),
                ("nanpercentile", "interpolation", "method", "2.4", "nanpercentile([1, 2], 70, interpolation='lower')"),
                ("reshape", "newshape", "shape", "2.4", "reshape([1, 2], newshape=(2, 1))"),
                ("histogram2d", "normed", "density", "1.24", "histogram2d([0, 4], [0, 1], 2, normed=True)[0]"),
            )
        ),
    ),
    compared=("numpy", "numpy.random", "numpy.linalg", "numpy.fft"),
    without_effect={
        "the default is only spelled in another way": (
            "numpy.*(keepdims=)", "numpy.*sort(kind=)", "numpy.angle(deg=)", "numpy.genfromtxt(deletechars=)",
            "numpy.info(output=)", "numpy.unwrap(discont=)", "numpy.linalg.pinv(rcond=)",
        ),
        "numbers are read as before; only a converter now gets text and not bytes": ("numpy.loadtxt(encoding=)",),
    },
)  # fmt: skip
