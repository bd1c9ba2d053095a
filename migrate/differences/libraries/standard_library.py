from typing import Any

from ..entry import Behaviour, Entry, Library, Renamed, RenamedMethod, Replaced

NOTES = "https://docs.python.org/3/whatsnew/{}.html"
ABSTRACT = """AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection Container Coroutine Generator Hashable
ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set
Sized ValuesView"""
TREE = "import xml.etree.ElementTree as ET\ntree = ET.fromstring('<a><b/><c><d/></c></a>')\n"
# With the example's arguments.
ASSERTIONS = {
    "assertEquals": ("assertEqual", "1, 1"),
    "assertNotEquals": ("assertNotEqual", "1, 2"),
    "assertAlmostEquals": ("assertAlmostEqual", "1, 1.0"),
    "assertRegexpMatches": ("assertRegex", "'a', 'a'"),
    "assertRaisesRegexp": ("assertRaisesRegex", "ValueError, 'int', int, 'a'"),
    "assert_": ("assertTrue", "1"),
}


def facts(version: str, example: str, rule: str = "removed-stdlib") -> dict[str, Any]:
    return {"rule": rule, "changed_in": version, "link": NOTES.format(version), "example": example}


def renamed(old: str, new: str, version: str, use: str) -> Entry:
    return Renamed(name=old, new=new, **facts(version, f"import {old.partition('.')[0]}\nr = {use.format(old)}"))


LIBRARY = Library(
    "Python",
    "sys",
    "3.6",
    (
        *(
            renamed(f"collections.{name}", f"collections.abc.{name}", "3.10", "[isinstance(x, {}) for x in ([], set(), len)]")
            for name in ABSTRACT.split()
        ),
        renamed("time.clock", "time.process_time", "3.8", "0 < {}() < 1e6"),
        renamed("base64.encodestring", "base64.encodebytes", "3.9", "{}(b'ab').decode()"),
        renamed("base64.decodestring", "base64.decodebytes", "3.9", "{}(b'YWI=').decode()"),
        renamed("configparser.SafeConfigParser", "configparser.ConfigParser", "3.12", "{}({{'a': '1'}}).get('DEFAULT', 'a')"),
        renamed("imp.new_module", "types.ModuleType", "3.12", "{}('a').__name__"),
        Renamed(
            name="imp.reload",
            new="importlib.reload",
            covers=("imp",),
            **facts("3.12", "import imp\nimport colorsys\nr = imp.reload(colorsys).__name__"),
        ),
        Replaced(
            name="imp.load_source",
            helper="standard_library.load_module_from",
            **facts("3.12", "import imp\nopen('a.cfg', 'w').write('x = 2')\nr = imp.load_source('settings', 'a.cfg').x"),
        ),
        Replaced(
            name="inspect.getargspec",
            helper="standard_library.argument_spec",
            **facts("3.11", "import inspect\nr = inspect.getargspec(lambda a, b=1, **c: 0)._asdict()"),
        ),
        Replaced(
            name="fractions.gcd",
            helper="standard_library.signed_gcd",
            **facts("3.9", "from fractions import gcd\nr = [gcd(12, 8), gcd(12, -8), gcd(1.5, 1.0)]"),
        ),
        *(
            RenamedMethod(name=name, new=new, covers=covers, **facts(version, example))
            for name, new, covers, version, example in (
                ("threading.Thread.isAlive", "is_alive", ("threading.Timer.isAlive",), "3.9",
                 "import threading\nr = threading.Thread().isAlive()"),
                ("xml.etree.ElementTree.Element.getiterator", "iter", (), "3.9",
                 TREE + "r = [node.tag for node in tree.getiterator()]"),
                ("xml.etree.ElementTree.ElementTree.getiterator", "iter", (), "3.9",
                 TREE + "r = [node.tag for node in ET.ElementTree(tree).getiterator('d')]"),
                ("configparser.RawConfigParser.readfp", "read_file", ("configparser.ConfigParser.readfp",), "3.12",
                 "import configparser\nparser = configparser.ConfigParser()\nparser.readfp(['[a]'])\nr = parser.sections()"),
            )
        ),
        *(
            RenamedMethod(
                name=f"unittest.TestCase.{old}",
                new=new,
                **facts("3.12", f"import unittest\nr = unittest.TestCase().{old}({arguments})"),
            )
            for old, (new, arguments) in ASSERTIONS.items()
        ),
        Behaviour(
            name="xml.etree.ElementTree.Element.getchildren",
            **facts("3.9", TREE + "r = [node.tag for node in tree.getchildren()]"),
        ),
        Behaviour(name="open took the mode U", **facts("3.11", "open('a', 'wb').write(b'a\\r\\n')\nr = open('a', 'rU').read()")),
        Behaviour(
            name="StopIteration ended a generator",
            **facts(
                "3.7",
                """
                def pairs(items):
                    while True:
                        yield next(items), next(items)
                def one():
                    yield 1
                    raise StopIteration
                r = list(pairs(iter(range(5)))) + list(one())
                """,
            ),
        ),
        Behaviour(
            name="random.sample took a set",
            **facts(
                "3.11",
                "import random\nrandom.seed(0)\nseen = {1, 2, 3}\n"
                "r = random.sample({7: 0, 5: 0, 6: 0}.keys(), 2) + random.sample(seen - {2}, 1)",
            ),
        ),
        Behaviour(
            name="random.randint took a whole float",
            **facts("3.12", "import random\nrandom.seed(0)\nr = [random.randint(0, 1e6), random.randrange(8 / 2)]"),
        ),
        Behaviour(
            name="random.seed took anything with a hash",
            needs_run=True,
            **facts("3.11", "import random\nimport numpy as np\nrandom.seed(np.arange(9)[3])\nr = random.random()"),
        ),
        Behaviour(
            name="workers were forked",
            **facts(
                "3.14",
                """
                import multiprocessing
                result = multiprocessing.Value('i', 0)
                worker = multiprocessing.Process(target=lambda: setattr(result, 'value', 3))
                worker.start()
                worker.join()
                r = result.value
                """,
                rule="forked-workers",
            ),
        ),
    ),
    compared=(
        "abc", "argparse", "array", "ast", "base64", "bisect", "cgi", "codecs", "collections", "configparser", "copy", "csv",
        "datetime", "fractions", "functools", "glob", "gzip", "heapq", "html", "html.parser", "imp", "importlib", "inspect",
        "io", "itertools", "json", "locale", "logging", "math", "multiprocessing", "operator", "os", "os.path", "pathlib",
        "pickle", "queue", "random", "re", "shutil", "statistics", "string", "struct", "subprocess", "sys", "tarfile",
        "tempfile", "threading", "time", "traceback", "types", "typing", "unittest", "urllib.parse", "urllib.request",
        "warnings", "xml.etree.ElementTree", "xml.etree.cElementTree", "zipfile",
    ),
    without_effect={
        "the default is only spelled in another way": (
            "functools.*(assigned=)", "logging.shutdown(handlerList=)", "multiprocessing.Process(kwargs=)",
            "statistics.median_grouped(interval=)", "subprocess.Popen(close_fds=)", "subprocess.Popen(universal_newlines=)",
            "urllib.request.*(debuglevel=)", "configparser.*(dict_type=)",
        ),
        "it is only the size of a buffer": ("codecs.open(buffering=)", "io.*(buffer_size=)", "shutil.copyfileobj(length=)"),
    },
)  # fmt: skip
