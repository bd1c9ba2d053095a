"""Fill in the templates."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from migrate.harness.verdict import Verdict, role_of
from migrate.report.html import destination, plot, text, verification
from migrate.report.html.contents import Contents
from migrate.report.html.remarks import Kind
from migrate.report.scope import scope_lines
from migrate.report.self_check import self_check_lines
from migrate.report.text import counted, line_of
from migrate.rewrite.rule import Rule
from migrate.workflow.migration import Migration

TEMPLATES = Path(__file__).with_name("templates")


def write_page(
    path: Path,
    rules: Sequence[Rule],
    migration: Migration | None = None,
    verdict: Verdict | None = None,
    *,
    written: bool = True,
) -> None:
    """The page of a migration, a verdict or both. A migration is not `written` in a dry run."""
    contents = Contents(migration, verdict, rules)
    style, script = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("style.css", "filters.js"))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=text.visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    anchors = {
        id(item): f"{prefix}-{number}"
        for prefix, items in (("at", contents.remarks), ("run", verdict.comparisons if verdict else ()))
        for number, item in enumerate(items, 1)
    }
    environment.filters |= {
        "prose": text.prose,
        "shortened": text.shortened,
        "counted": counted,
        "anchor": lambda item: anchors[id(item)],
        "role": role_of,
    }
    environment.globals |= {"contents": contents, "migration": migration, "verdict": verdict, "written": written}
    environment.globals |= {"Kind": Kind, "line_of": line_of, "self_check_lines": self_check_lines}
    environment.globals["scope_lines"] = scope_lines
    environment.globals |= {"verification": verification, "canvas": plot}
    page = environment.get_template("page.html").render(policy=policy, style=Markup(style), script=Markup(script))
    destination.write(path, page)


def _digest(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
