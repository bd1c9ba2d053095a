"""Write rules.md from the rules themselves, and coverage.md from the registry of differences."""

from pathlib import Path

from codemods import rules_by_area
from migrate.report.reference import markdown
from scripts.coverage_page import coverage_page

Path(__file__).with_name("rules.md").write_text(markdown(rules_by_area()), encoding="utf-8")
Path(__file__).with_name("coverage.md").write_text(coverage_page(), encoding="utf-8")
