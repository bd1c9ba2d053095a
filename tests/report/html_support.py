"""Make up migrations and verdicts, write their page, and read it back as a tree."""

from dataclasses import dataclass, field
from html.parser import HTMLParser

from migrate.harness.verdict import (
    Cause,
    Comparison,
    Coverage,
    Curve,
    Difference,
    Hazard,
    History,
    Location,
    Result,
    Seen,
    Verdict,
)
from migrate.project.detect import Detection
from migrate.release import Release
from migrate.report.html.page import write_page
from migrate.rewrite.outcome import Change, Finding, Problem
from migrate.rewrite.rule import Status
from migrate.workflow.migration import Migration
from tests.support import DEFAULT_RULES, failed_run

MARKUP = (
    """"'></script></style></pre><script>window.ran=1</script><img src=x onerror="window.ran=1">{{ 7*7 }}&lt;<!--"""
)
HOSTILE = MARKUP + "\x1b[31m\0\u202e\ud800\udcff"


def finding(path, line, rule="scalar-subscript", status="fixed", message="this changed", **fields):
    return Finding(path, line, 1, rule, Status(status), message, **fields)


def migration(folder, files, findings=(), **fields):
    changes = [Change(folder / name, *versions) for name, versions in files.items()]
    return Migration([folder], folder, Detection(Release.V0_3_1), len(files), changes, list(findings), **fields)


def comparison(command="python a.py", first="before on cpu", second="after on cpu", result=Result.EQUIVALENT, **fields):
    return Comparison(command, first, second, result, **fields)


def verdict(*comparisons, before="old", devices=None, hazards=(), files=None):
    devices = devices or {"cpu": "ran", "cuda": "not run (no GPU)"}
    return Verdict(before, "0.3.1", "new", "torch", devices, comparisons, Coverage(0, ()), hazards, files or {})


def page(folder, migration=None, verdict=None, **options):
    write_page(folder / "out.html", DEFAULT_RULES, migration, verdict, **options)
    return Tree((folder / "out.html").read_text(encoding="utf-8")).root


def hostile_page(folder):
    """Markup and unprintable characters in every place that a user's text can reach."""
    name, code = MARKUP.replace("/", "") + "\udcff.py", MARKUP.encode() + b"\xff\x1b\n"
    found = finding(folder / name, 1, status="review", message=HOSTILE, likely_edit=HOSTILE, evidence=f"`{HOSTILE}`")
    whole = migration(folder, {name: (code, b"x" + code)}, [found], problems=[Problem(folder / name, 9, HOSTILE)])
    whole.runs, whole.unreached = [failed_run(HOSTILE, HOSTILE)], [folder / name]
    at, curve = Location(name, 1), Curve((1,), (1.0,))
    seen = Seen(at, (1,), HOSTILE, HOSTILE)
    difference = Difference("printed", HOSTILE, 1, seen, seen, defined=at, causes=(Cause(HOSTILE, at),))
    texts = {"reason": HOSTILE, "stderr": HOSTILE, "notes": (HOSTILE,)}
    different = comparison(
        HOSTILE, result=Result.DIFFERENT, difference=difference, history=History(curve, curve, {}), **texts
    )
    hazard = Hazard("empty-layer", at, "after", HOSTILE, HOSTILE)
    return page(folder, whole, verdict(different, before=HOSTILE, hazards=(hazard,)))


@dataclass
class Node:
    tag: str
    attributes: dict
    content: list = field(default_factory=list)

    @property
    def children(self):
        return [part for part in self.content if isinstance(part, Node)]

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.content)

    def walk(self):
        for child in self.children:
            yield child
            yield from child.walk()

    def all(self, selector):
        """One of `tag`, `.class` and `#id`."""
        return [node for node in self.walk() if selector in node._selectors()]

    def one(self, selector):
        (node,) = self.all(selector)
        return node

    def texts(self, selector):
        return [node.text for node in self.all(selector)]

    def _selectors(self):
        classes = self.attributes.get("class", "").split()
        return [self.tag, f"#{self.attributes.get('id')}", *(f".{name}" for name in classes)]


class Tree(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.root = Node("", {})
        self._open = [self.root]
        self.feed(text)
        assert self._open == [self.root]

    def handle_starttag(self, tag, attributes):
        self._open[-1].content.append(node := Node(tag, dict(attributes)))
        if tag not in ("meta", "link"):
            self._open.append(node)

    def handle_endtag(self, tag):
        assert self._open.pop().tag == tag

    def handle_data(self, data):
        self._open[-1].content.append(data)
