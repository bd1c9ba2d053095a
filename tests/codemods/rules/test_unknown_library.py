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


def test_a_library_that_only_draws_is_named_if_data_goes_through_it():
    rule.assert_leaves("import matplotlib.pyplot as plt\nplt.plot([1])")
    rule.assert_reports("import matplotlib.pyplot as plt\nplt.imread('a.png')", "note", "uses matplotlib")
