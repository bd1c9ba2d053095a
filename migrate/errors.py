"""The one error that is shown to the user as a message, not as a traceback."""


class UserError(Exception):
    """Bad input or an unusable environment. The command prints the message and exits with 2."""
