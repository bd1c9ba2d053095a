"""Python 2: its syntax, and which files were written for it. Only `fixers` imports the library, which is slow."""
