# SPDX-License-Identifier: GPL-2.0
"""flamegraph.py CASE PAGE: use a flame graph in Chromium, with mouse and keys."""

import os
import shutil
import sys
from pathlib import Path

from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

SCRIPT = '</script><script>document.title="run"</script><!--'
QUOTED = '"a;b" &amp; \\x5c @DATA@ \u00e9'


def same(got: object, wanted: object) -> None:
    if got != wanted:
        raise AssertionError(f"got {got!r}, wanted {wanted!r}")


class Page:
    def __init__(self, browser: Chrome) -> None:
        self.browser = browser

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        return [element.get_property("textContent") for element in self.all(selector)]

    def frame(self, name: str) -> WebElement:
        return self.all("#graph div")[self.texts("#graph div").index(name)]

    def percent(self, name: str) -> int:
        return round(100 * self.frame(name).rect["width"] / self.all("#graph")[0].rect["width"])

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()

    def point_at(self, name: str) -> str:
        ActionChains(self.browser).move_to_element(self.frame(name)).perform()
        return self.texts("#details")[0]


def layout(page: Page) -> None:
    same([page.percent(name) for name in ("all", "demo", "writer", "pool 12")], [100, 50, 50, 25])
    chain = ["all", "demo", "main", "pipe_read", "schedule", "pipe_write", "produce", "writer"]
    heights = [page.frame(name).rect["y"] for name in chain]
    same(heights, sorted(set(heights), reverse=True))

    kinds = ["demo", "pipe_read", "main", "writer", "pipe_write", "produce"]
    colours = [page.frame(name).value_of_css_property("background-color") for name in kinds]
    same(len(set(colours)), len(kinds))
    same([key.value_of_css_property("background-color") for key in page.all("#legend span")],
         colours)
    same(page.point_at("produce"),
         "produce\n2.000 s, 50.00% of all, count 3, waker user in /usr/bin/demo")


def zoom(page: Page) -> None:
    page.frame("pipe_read").click()
    same(page.percent("writer"), 100)
    same("pool 12" in page.texts("#graph div"), False)
    same(page.texts(".ancestor"), ["all", "demo", "main"])
    page.all("#reset")[0].click()
    same([page.percent("writer"), page.percent("pool 12")], [50, 25])


def search(page: Page) -> None:
    def find(text: str) -> tuple[list[str], str]:
        page.press("/", Keys.BACKSPACE, text, Keys.ESCAPE)
        return sorted(page.texts(".match")), page.texts("#matched")[0]

    # Two frames of one stack count once.
    same(find("PIPE_"), (["pipe_read", "pipe_write"], "2.000 s, 50.00% of all"))
    same(find("/^(main|pool)/"), (["main", "pool 12"], "3.000 s, 75.00% of all"))
    same(find("[hardirq]"), (["[hardirq]"], "1.000 s, 25.00% of all"))
    same(find("/(/"), ([], "Not a regular expression"))
    same(find(""), ([], ""))


def keyboard(page: Page) -> None:
    page.press(Keys.UP, Keys.UP, Keys.RIGHT, Keys.LEFT, Keys.UP, Keys.ENTER)
    same(page.texts(".focus"), ["main"])
    same(page.percent("main"), 100)
    page.press(Keys.ESCAPE)
    same(page.percent("main"), 50)


def names_stay_text(page: Page) -> None:
    same(page.point_at(SCRIPT), f"{SCRIPT}\n1.000 s, 25.00% of all, count 1, user in <img src=x>")
    page.frame(QUOTED).click()
    same(page.texts(".ancestor"), ["all", "<img src=x>", SCRIPT])
    same(page.texts("#origin")[0].split()[1], "<b>host</b>")
    same(page.texts("#warnings"), ["Warning: 7 stacks did not fit <i>at all</i>"])
    same((len(page.all("script")), page.all("img, b, i")), (2, []))
    same(page.browser.title, page.texts("h1")[0])


def real(page: Page) -> None:
    page.frame("pipe_read").click()
    same(page.percent("pipe_write"), 100)
    same(page.frame("act_write").get_attribute("class"), "waker-user")


def empty(page: Page) -> None:
    page.press(Keys.UP, Keys.ENTER)
    same(page.texts("#graph div, #details"), ["Nothing was seen in this window."])


def compared(page: Page) -> None:
    same(page.texts("#legend span"), ["more", "less"])
    gone, new = (page.frame(name).value_of_css_property("background-color")
                 for name in ("demo", "reader"))
    same([gone, new][::-1],
         [key.value_of_css_property("background-color") for key in page.all("#legend span")])
    same(page.point_at("demo"), "demo\n-1.000 s per second, from 1.000 s to 0 ns, task")


def main(case: str, path: str) -> None:
    options = ChromeOptions()
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "disable-gpu", "disable-dev-shm-usage", "window-size=1200,700",
                 "disable-background-networking", "disable-component-update", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")

    with Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        browser.get(Path(path).resolve().as_uri())
        globals()[case](Page(browser))
        # A script's error is logged, and so is any attempt to load something.
        same(browser.get_log("browser"), [])


main(*sys.argv[1:])
