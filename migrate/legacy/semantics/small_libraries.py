"""What PyYAML, h5py, SciPy, scikit-learn and tensorboardX did, beyond the registry's data."""

import os
from typing import Any

from ...differences.helpers.h5py import open_or_create_hdf5
from ...differences.helpers.tensorboardx import channels_first
from ..runtime.importing import when_library_imported
from ..runtime.switches import Function, replaces, switch_property
from ..tracing.recorder import relied


@when_library_imported("yaml")
def _yaml(yaml: Any) -> None:
    def documents(stream: Any) -> list[Any]:
        relied("yaml-load", "yaml.load needs a Loader today")
        text = stream.read() if hasattr(stream, "read") else stream
        try:
            return list(yaml.load_all(text, yaml.FullLoader))
        except yaml.constructor.ConstructorError:
            relied("yaml-load", "this file holds Python objects, which only UnsafeLoader builds today")
            return list(yaml.load_all(text, yaml.Loader))

    @replaces(yaml, "load")
    def load(modern: Function, stream: Any, Loader: Any = None) -> Any:
        if Loader:
            return modern(stream, Loader)
        found = documents(stream)
        if len(found) > 1:
            raise yaml.composer.ComposerError("expected a single document in the stream")
        return found[0] if found else None

    @replaces(yaml, "load_all")
    def load_all(modern: Function, stream: Any, Loader: Any = None) -> Any:
        return modern(stream, Loader) if Loader else iter(documents(stream))


@when_library_imported("h5py")
def _h5py(h5py: Any) -> None:
    @replaces(h5py.File, "__init__")
    def open_file(modern: Function, self: Any, name: Any, mode: str | None = None, *args: Any, **kwargs: Any) -> None:
        if mode is None and isinstance(name, str | os.PathLike):
            if not os.path.exists(name):
                relied("h5py", "with no mode, a missing file was made")
            with open_or_create_hdf5(name) as file:
                mode = file.mode
        modern(self, name, mode or "r", *args, **kwargs)

    @replaces(h5py.Dataset, "__getitem__")
    def read(modern: Function, self: Any, key: Any) -> Any:
        if h5py.check_string_dtype(self.dtype) != ("utf-8", None):
            return modern(self, key)
        relied("h5py", "text is read as bytes today")
        return self.asstr()[key]

    def value(self: Any) -> Any:
        relied("h5py", "a dataset has no value today")
        return read(h5py.Dataset.__getitem__, self, ())

    switch_property(h5py.Dataset, "value", value)


@when_library_imported("scipy.sparse")
def _sparse(sparse: Any) -> None:
    def dense(self: Any) -> Any:
        relied("scipy", "a sparse matrix has no A today")
        return self.toarray()

    switch_property(sparse.spmatrix, "A", dense)


@when_library_imported("sklearn.linear_model")
def _linear_models(models: Any) -> None:
    @replaces(models.LogisticRegression, "__init__")
    def old_solver(modern: Function, self: Any, *args: Any, **kwargs: Any) -> None:
        if "solver" not in kwargs:
            relied("scikit-learn", "the default solver was liblinear")
        modern(self, *args, **{"solver": "liblinear"} | kwargs)


@when_library_imported("tensorboardX")
def _tensorboardx(board: Any) -> None:
    @replaces(board.SummaryWriter, "add_image")
    def add_image(modern: Function, self: Any, tag: str, img_tensor: Any, *args: Any, **kwargs: Any) -> Any:
        image = img_tensor if "dataformats" in kwargs else channels_first(img_tensor)
        if image is not img_tensor:
            relied("tensorboardx", "add_image takes only C x H x W today")
        return modern(self, tag, image, *args, **kwargs)
