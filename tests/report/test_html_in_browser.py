"""They need `chromium` and `chromedriver` on PATH."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from tests.report.html_support import MARKUP, finding, hostile_page, migration, page

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ["--headless", *QUIET.split(), *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture
def edits(tmp_path):
    old = ["a.data[0]", *["pass"] * 9, "n / 2", *["pass"] * 9, f"long = '{'x' * 300}'.data[0]"]
    versions = "\n".join(old).encode(), "\n".join(old).replace("data[0]", "item()").encode()
    findings = [finding(tmp_path / name, line) for name in ("a.py", "b.py") for line in (1, 21)]
    findings.append(finding(tmp_path / "b.py", 11, "integer-division", "review"))
    page(tmp_path, migration(tmp_path, {"a.py": versions, "b.py": versions}, findings))
    return (tmp_path / "out.html").as_uri()


def shown(browser, selector):
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.textContent)"
    )
    return browser.execute_script(script, selector)


def choose(browser, name, text):
    Select(browser.find_element(By.NAME, name)).select_by_visible_text(text)
    return shown(browser, ".path"), len(shown(browser, ".hunk")), len(shown(browser, ".remark"))


def test_filters_combine_and_a_link_clears_them(browser, edits):
    browser.get(edits)
    assert choose(browser, "status", "review (1)") == (["b.py"], 1, 1)
    assert choose(browser, "rule", "scalar-subscript (4)") == ([], 0, 0)
    assert shown(browser, "output") == ["Nothing matches"]
    browser.find_element(By.CSS_SELECTOR, "[type=reset]").click()
    assert choose(browser, "rule", "scalar-subscript (4)") == (["b.py", "a.py"], 4, 4)
    assert choose(browser, "file", "a.py") == (["a.py"], 2, 2)
    browser.find_element(By.NAME, "fold").click()
    assert (shown(browser, ".path"), shown(browser, ".hunk")) == (["a.py"], [])
    browser.find_element(By.NAME, "fold").click()
    browser.find_element(By.LINK_TEXT, "b.py:11").click()
    assert len(shown(browser, ".remark")) == 5 and shown(browser, ":target .rule") == ["integer-division"]


def test_users_text_does_not_run_and_nothing_is_fetched(browser, tmp_path):
    hostile_page(tmp_path)
    browser.get("about:blank")
    for log in ("performance", "browser"):
        browser.get_log(log)
    browser.get(address := (tmp_path / "out.html").as_uri())
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert requests - {"data:,"} == {address} and browser.get_log("browser") == []
    assert MARKUP in shown(browser, "#code")[0] and browser.execute_script("return window.ran") is None
    # The policy is a second line of defence, should the escaping ever fail.
    browser.execute_script(
        "document.body.append(document.createRange().createContextualFragment(arguments[0]))", MARKUP
    )
    assert browser.execute_script("return window.ran") is None
    assert "Content Security Policy" in browser.get_log("browser")[0]["message"]


def test_a_phone_without_javascript_shows_everything(browser, edits, request):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    request.addfinalizer(lambda: browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {}))
    request.addfinalizer(lambda: browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False}))
    browser.get(edits)
    assert (len(shown(browser, ".remark")), len(shown(browser, "ins")), shown(browser, "select")) == (5, 4, [])
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert browser.find_element(By.CSS_SELECTOR, ".after").size["width"] > 300
