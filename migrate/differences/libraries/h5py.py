from typing import Any

from ..entry import Behaviour, Library

FACTS: dict[str, Any] = {
    "rule": "h5py",
    "changed_in": "3.0",
    "link": "https://docs.h5py.org/en/stable/whatsnew/3.0.html",
}

LIBRARY = Library(
    "h5py",
    "h5py",
    "2.8",
    (
        Behaviour(
            name="h5py.Dataset.value",
            example="""
                import h5py
                with h5py.File('a.h5', 'w') as file:
                    file['x'] = [1, 2]
                    r = file['x'].value.tolist()
            """,
            **FACTS,
        ),
        Behaviour(
            name="h5py.File(mode=)",
            example="""
                import h5py
                for name in 'ab':
                    with h5py.File('a.h5') as file:
                        file[name] = 1
                        r = list(file)
            """,
            **FACTS,
        ),
        Behaviour(
            name="text was read as str",
            example="""
                import h5py
                with h5py.File('a.h5', 'w') as file:
                    file.create_dataset('names', (2,), h5py.special_dtype(vlen=str))[0] = 'cat'
                    file['title'], file['raw'] = 'pets', b'ab'
                    r = [file['names'][0], file['names'][:].tolist(), file['title'].value, repr(file['raw'][()])]
            """,
            needs_run=True,
            **FACTS,
        ),
    ),
    compared=("h5py",),
    without_effect={"the default is only spelled in another way": ("h5py.*(track_order=)",)},
)
