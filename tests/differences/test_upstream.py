import pytest

from migrate.differences.upstream import CHANGES
from migrate.report.reference import explanation, markdown
from migrate.rewrite import Rule
from tests.support import RULES


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("zero-grad", "https://github.com/pytorch/pytorch/pull/92731"),
        ("python2-division", "https://peps.python.org/pep-0238/"),
        ("h5py", "https://docs.h5py.org/en/stable/whatsnew/3.0.html"),  # from three entries of the registry
    ],
)
def test_a_link_is_shown_once(name, link):
    assert "\n".join(explanation(RULES[name])).count(link) == 1
    assert markdown({"area": [RULES[name]]}).count(f"<{link}>") == 1


def test_a_rule_needs_no_link():
    rule = Rule("new-rule", "Summary", "Why.", "x")
    assert "Upstream" not in "\n".join(explanation(rule)) + markdown({"area": [rule]})


def test_the_table_names_only_rules():
    assert CHANGES.keys() <= RULES.keys()
