"""What Python 3.6 had."""


def argument_spec(func):
    """inspect.getargspec, which Python 3.11 removed."""
    import collections
    import inspect

    return collections.namedtuple("ArgSpec", "args varargs keywords defaults")(*inspect.getfullargspec(func)[:4])


def signed_gcd(a, b):
    """fractions.gcd. Unlike math.gcd, it takes floats and has the sign of b."""
    return signed_gcd(b, a % b) if b else a


def load_module_from(name, pathname):
    """imp.load_source, which Python 3.12 removed."""
    import importlib.machinery
    import importlib.util
    import sys

    loader = importlib.machinery.SourceFileLoader(name, pathname)
    spec = importlib.util.spec_from_file_location(name, pathname, loader=loader)
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    module.__file__ = pathname
    loader.exec_module(module)
    return sys.modules[name]


def fork_workers():
    """Start workers by forking, as was the default. Otherwise each would run this script again."""
    import multiprocessing

    if "fork" in multiprocessing.get_all_start_methods() and multiprocessing.get_start_method(allow_none=True) is None:
        multiprocessing.set_start_method("fork")
