"""Functions that `apply` writes into a project, and that the legacy runtime calls in place of the old ones.

Each imports what it needs in its own body, so that it works in any file. It may call others of its module.
"""
