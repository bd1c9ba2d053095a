"""Write rules.md from the rules themselves."""

from pathlib import Path

from codemods import rules_by_area
from migrate.report.reference import markdown

Path(__file__).with_name("rules.md").write_text(markdown(rules_by_area()), encoding="utf-8")
