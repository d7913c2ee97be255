# SPDX-License-Identifier: GPL-2.0
"""The program spends three times as long under its first caller."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

STAGE = Path(os.environ["STAGE"])
FILES = STAGE / "guest"
HOSTILE = "two words</title><script>alert(1)</script>\\');alert('(x)"
FOUND = "rgb(230,0,230)"


@pytest.fixture
def browser():
    """An alert that a name has opened fails the next command."""
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-background-networking",
                 "disable-component-update", "no-first-run",
                 "enable-unsafe-swiftshader",  # speedscope needs WebGL.
                 "host-resolver-rules=MAP * ~NOTFOUND",
                 "window-size=1400,1400",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                          options=options) as driver:
        yield driver


def boxes(browser):
    return {group.get_property("firstElementChild").get_property(
                "textContent").rpartition(" (")[0]:
            group.find_element(By.CSS_SELECTOR, "rect")
            for group in browser.find_elements(By.CSS_SELECTOR, "g")}


def width(box):
    return float(box.get_attribute("width"))


def click(browser, element):
    webdriver.ActionChains(browser).move_to_element(element).click().perform()


def test_flame_graph_zooms(browser):
    browser.get((FILES / "out.svg").as_uri())
    box = boxes(browser)
    whole, before = width(box["all"]), width(box[HOSTILE])
    assert 2 < width(box["first_caller"]) / before < 4

    click(browser, box[HOSTILE])
    assert width(box[HOSTILE]) == pytest.approx(whole, abs=1)
    assert not box["first_caller"].is_displayed()
    label = box[HOSTILE].get_property("nextElementSibling")
    assert label.get_property("textContent") == HOSTILE
    assert HOSTILE in browser.find_element(By.ID, "details").text

    click(browser, browser.find_element(By.ID, "unzoom"))
    assert width(box[HOSTILE]) == before
    assert box["first_caller"].is_displayed()


@pytest.mark.parametrize("term, name", [("^first_c", "first_caller"),
                                        (r"o words<.*x\)$", HOSTILE)])
def test_flame_graph_searches(browser, term, name):
    browser.get((FILES / "out.svg").as_uri())
    click(browser, browser.find_element(By.ID, "search"))
    browser.switch_to.alert.send_keys(term)
    browser.switch_to.alert.accept()
    assert [text for text, box in boxes(browser).items()
            if box.get_attribute("fill") == FOUND] == [name]


@pytest.mark.parametrize("file", ["out.folded", "out.pb.gz"])
def test_speedscope(browser, file):
    page = STAGE / "node_modules/speedscope/dist/release/index.html"
    browser.get(page.as_uri())
    wait = WebDriverWait(browser, 15)
    wait.until(lambda _: browser.find_element(By.ID, "file")).send_keys(
        str(FILES / file))
    wait.until(lambda _: browser.find_element(
        By.XPATH, "//div[text()[contains(., 'Sandwich')]]")).click()

    # Only the rows in view exist.
    wait.until(lambda _: browser.find_element(
        By.XPATH, "//th[contains(., 'Total')]")).click()

    def percent(name):
        row = wait.until(lambda _: browser.find_element(
            By.XPATH, f"//tr[contains(., '{name}')]"))
        return float(row.text.partition("(")[2].partition("%")[0].strip("<>"))

    assert 2 < percent("first_caller") / percent("two words</title>") < 4


def test_samply(tmp_path):
    output = tmp_path / "profile.json"
    subprocess.run([STAGE / "samply/bin/samply", "import", "--save-only", "-o",
                    output, FILES / "out.data"], check=True)
    profile = json.loads(output.read_text())
    thread, = (t for t in profile["threads"] if t["name"] == "program")
    frames = thread["frameTable"]

    def file_of(frame):
        resource = thread["funcTable"]["resource"][frames["func"][frame]]
        return resource >= 0 and profile["libs"][
            thread["resourceTable"]["lib"][resource]]["name"]

    symbols = subprocess.check_output(["nm", "-S", FILES / "program"],
                                      text=True)

    def count_under(name):
        start, size = next((int(line[:16], 16), int(line[17:33], 16))
                           for line in symbols.splitlines()
                           if line[36:] == name)
        stacks, count = thread["stackTable"], 0
        for stack in thread["samples"]["stack"]:
            while stack is not None:
                frame = stacks["frame"][stack]
                count += (file_of(frame) == "program"
                          and 0 <= frames["address"][frame] - start < size)
                stack = stacks["prefix"][stack]
        return count

    folded = (FILES / "out.folded").read_text().splitlines()
    for name in "first_caller", "burn", "__libc_start_call_main":
        assert count_under(name) == sum(
            int(line.rpartition(" ")[2]) for line in folded
            if f";{name};" in line.replace(" ", ";")) > 100
