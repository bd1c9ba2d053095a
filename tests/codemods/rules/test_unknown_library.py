from tests.codemods.rules.alone import Alone
from tests.support import Migrated

rule = Alone("unknown-library")


def test_reported():
    rule.assert_reports("import nltk", "note", "this project uses nltk")


def test_left_alone():
    rule.assert_leaves("import os, json")


def test_unknown_libraries_are_named_once():
    result = Migrated({"a.py": "import cv2, os, numpy, b\n", "b.py": "import cv2\nfrom nltk import tree\n"}, "0.4")
    [finding] = result.findings
    assert finding.status == "note" and "uses cv2, nltk;" in finding.message
