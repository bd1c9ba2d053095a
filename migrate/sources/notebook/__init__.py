"""Jupyter notebooks, read as one Python module and written back cell by cell."""

SUFFIX = ".ipynb"
