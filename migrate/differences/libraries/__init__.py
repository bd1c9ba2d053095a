"""One module for each library, with its `LIBRARY`."""
