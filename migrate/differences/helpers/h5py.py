"""What h5py 2.8 had."""


def open_or_create_hdf5(name, **options):
    """h5py.File with no mode, as it was: for writing if that is allowed, else for reading, else a new file."""
    import h5py

    for mode in ("r+", "r"):
        try:
            return h5py.File(name, mode, **options)
        except OSError:
            pass
    return h5py.File(name, "x", **options)
