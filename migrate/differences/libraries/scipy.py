from typing import Any

from ..entry import Behaviour, ChangedDefault, Entry, Library, Removed, Renamed, Replaced

NOTES = "https://docs.scipy.org/doc/scipy/release/{}.0-notes.html"
PICTURE = """import numpy as np
import scipy.misc
import scipy.ndimage
from PIL import Image
floats = np.random.RandomState(0).randn(4, 5, 3).astype('float32')
photo = np.random.RandomState(1).randint(0, 256, (4, 5, 3)).astype('uint8')
Image.fromarray(photo).save('photo.png')
"""
# The helper's name, and a list of the arrays that the example makes.
IMAGES = {
    "misc.bytescale": "[f(floats), f(floats, -1, 1, 200, 9), f(photo, 0, 9), f(np.ones(2)), f(np.arange(3))]",
    "misc.toimage": "[f(floats.T), f(floats, cmin=0, cmax=1), f(floats[0], mode='I'), f(photo[0], mode='P').convert('RGB')]",
    "misc.fromimage": "[f(Image.fromarray(photo).convert('CMYK'), mode='RGB')]",
    "misc.imread": "[f('photo.png'), f('photo.png', True), f('photo.png', mode='YCbCr')]",
    "ndimage.imread": "[f('photo.png', flatten=True)]",
    "misc.imsave": "[f('a.png', floats) or Image.open('a.png'), f('b', floats[0], 'bmp') or Image.open('b')]",
    "misc.imresize": "[f(photo, (3, 2)), f(floats, 0.5, 'nearest'), f(photo[0], 140, 'cubic'), f(floats[0], (2, 2), mode='F')]",
    "misc.imrotate": "[f(photo, 90), f(floats[0], 30, 'nearest')]",
}
SPECIAL = {"logsumexp": "[1, 2]", "comb": "5, 2", "factorial": "4"}
WINDOWS = ("hamming", "hann", "blackman", "bartlett", "boxcar", "cosine", "triang", "tukey")
# SciPy offered all of NumPy. These are the names in common use, with the example's arguments.
FROM_NUMPY = {
    "[2.0, 0.5]": "array asarray mean std var sum prod median exp sin cos floor ceil absolute argmax argmin argsort sort "
    "unique cumsum diag isnan ones_like zeros_like transpose",
    "2": "zeros ones eye arange",
    "[1, 2], [3, 4]": "dot outer maximum minimum",
    "[[1], [2]]": "concatenate hstack vstack",
    "0, 1, 3": "linspace where",
}
COMPLEX_IF_NEEDED = ("sqrt", "log", "log2", "log10")


def facts(rule: str, version: str, example: str) -> dict[str, Any]:
    return {"rule": rule, "changed_in": version, "link": NOTES.format(version), "example": example}


def moved(old: str, new: str, version: str, arguments: str | None) -> Entry:
    use = f"scipy.{old}" if arguments is None else f"scipy.{old}({arguments})"
    example = f"import numpy as np\nimport {f'scipy.{old}'.rpartition('.')[0]}\nr = np.abs({use} + 0).tolist()"
    return Renamed(name=f"scipy.{old}", new=new, **facts("dead-import", version, example))


def removed(old: str, version: str, advice: str, use: str) -> Entry:
    example = (
        f"import numpy as np\nimport {f'scipy.{old}'.rpartition('.')[0]}\nr = np.asarray(scipy.{old}{use}).tolist()"
    )
    return Removed(name=f"scipy.{old}", advice=advice, **facts("dead-import", version, example))


LIBRARY = Library(
    "SciPy",
    "scipy",
    "1.1",
    (
        *(
            Replaced(
                name=f"scipy.{name}",
                helper=f"scipy_images.scipy_{name.partition('.')[2]}",
                **facts("dead-import", "1.3", f"{PICTURE}f = scipy.{name}\nr = [np.array(a).tolist() for a in {arrays}]"),
            )
            for name, arrays in IMAGES.items()
        ),
        *(moved(f"misc.{name}", f"scipy.special.{name}", "1.3", arguments) for name, arguments in SPECIAL.items()),
        *(moved(f"signal.{name}", f"scipy.signal.windows.{name}", "1.13", "4") for name in WINDOWS),
        moved("signal.hanning", "scipy.signal.windows.hann", "1.9", "4"),
        moved("signal.gaussian", "scipy.signal.windows.gaussian", "1.13", "4, 1"),
        moved("integrate.trapz", "scipy.integrate.trapezoid", "1.14", "[1, 2, 4]"),
        moved("integrate.cumtrapz", "scipy.integrate.cumulative_trapezoid", "1.14", "[1, 2, 4]"),
        *(moved(name, f"numpy.{name}", "1.12", use) for use, names in FROM_NUMPY.items() for name in names.split()),
        *(moved(name, f"numpy.lib.scimath.{name}", "1.12", "-4") for name in COMPLEX_IF_NEEDED),
        *(moved(name, f"numpy.{name}", "1.12", None) for name in ("pi", "e")),
        *(moved(name, f"numpy.{name}", "1.12", "2.5") for name in ("float32", "float64", "int32", "int64", "uint8")),
        moved("interp", "numpy.interp", "1.12", "1.5, [1, 2], [3, 5]"),
        removed("integrate.simps", "1.14", "simpson treats an even number of points in another way", "([1, 2, 4, 9])"),
        removed(
            "interpolate.interp2d",
            "1.14",
            "on a grid, RectBivariateSpline(x, y, z.T, kx=1, ky=1)(xs, ys).T is what the linear kind gave",
            "([0, 1], [0, 1], [[0, 1], [2, 3]])(0.5, 0.25)",
        ),
        ChangedDefault(
            name="scipy.stats.mode",
            keyword="keepdims",
            position=None,
            was="True",
            **facts("scipy", "1.11", "from scipy import stats\nr = stats.mode([[1, 2], [1, 3]])[0].tolist()"),
        ),
        Behaviour(
            name="a sparse matrix had the attribute A",
            needs_run=True,
            **facts("scipy", "1.14", "import scipy.sparse\nr = scipy.sparse.eye(2).tocsr().A.tolist()"),
        ),
    ),
    compared=tuple(
        f"scipy.{name}".rstrip(".")
        for name in (
            "", "misc", "ndimage", "ndimage.filters", "ndimage.interpolation", "ndimage.morphology", "ndimage.measurements",
            "io", "io.wavfile", "signal", "sparse", "sparse.linalg", "spatial", "spatial.distance", "stats", "special",
            "linalg", "interpolate", "integrate", "optimize",
        )
    ),
    without_effect={
        "it was only imported there": ("scipy.*.absolute_import", "scipy.*.division", "scipy.*.print_function"),
        "the default is only spelled in another way": (
            "scipy.signal.*(window=)", "scipy.signal.*(pairing=)", "scipy.signal.lombscargle(precenter=)",
            "scipy.spatial.*(p=)", "scipy.spatial.SphericalVoronoi(radius=)", "scipy.*(extra_keywords=)",
            "scipy.linalg.*m(disp=)", "scipy.linalg.sqrtm(blocksize=)", "scipy.linalg.solve(assume_a=)",
            "scipy.sparse.diags(dtype=)", "scipy.sparse.linalg.splu(options=)", "scipy.io.mmwrite(*=)",
            "scipy.optimize.leastsq(*=)", "scipy.optimize.least_squares(*=)", "scipy.optimize.fmin_l_bfgs_b(*=)",
            "scipy.optimize.curve_fit(check_finite=)", "scipy.optimize.minimize_scalar(method=)",
            "scipy.optimize.linprog(bounds=)", "scipy.stats.iqr(scale=)", "scipy.stats.fisher_exact(alternative=)",
            "scipy.spatial.distance.directed_hausdorff(seed=)", "scipy.interpolate.SmoothBivariateSpline(eps=)",
        ),
    },
)  # fmt: skip
