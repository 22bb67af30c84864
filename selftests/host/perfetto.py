# SPDX-License-Identifier: GPL-2.0
"""perfetto.py UI TRACE WAITS THREADS [SCREENSHOT]: load a trace into Perfetto's own engine.

UI is the folder of Perfetto's web application. WAITS and THREADS are the JSON that the
commands timeline and top give for the same recording.
"""

import json
import os
import shutil
import sys
import threading
import time
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

STATES = {"sleeping": "S", "uninterruptible": "D", "idle": "I", "stopped": "T"}
QUERY = """
const [sql, done] = arguments;
[...globals.engines.values()][0].query(sql).then(result => {
    const rows = [];
    for (const row = result.iter({}); row.valid(); row.next())
        rows.push(result.columns().map(name => String(row.get(name))));
    done(rows);
}, error => done(String(error)));
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def same(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise AssertionError(f"{what}: got {got!r}, wanted {wanted!r}")


def query(browser: Chrome, sql: str) -> list[list[str]]:
    rows = browser.execute_async_script(QUERY, sql)
    if isinstance(rows, str):
        raise AssertionError(f"{sql}: {rows}")
    return rows


def sums_of(timeline: dict) -> Counter:
    """Nanoseconds by thread and state, within the window."""
    first, last = timeline["window"]["start_ns"], timeline["window"]["end_ns"]
    sums: Counter = Counter()
    for wait in timeline["waits"]:
        end = wait["start_ns"] + wait["length_ns"]
        start, ready, end = (min(max(ns, first), last)
                             for ns in (wait["start_ns"], end - wait["runq_ns"], end))
        sums[wait["tid"], STATES.get(wait["state"], "R")] += ready - start
        sums[wait["tid"], "R"] += end - ready
    return +sums


def check(browser: Chrome, timeline: dict, threads: list[dict]) -> None:
    same("import errors",
         query(browser, "select name from stats where value > 0 and severity != 'info'"), [])

    ours = sums_of(timeline)
    ours.update({(thread["tid"], "Running"): thread["running_ns"] for thread in threads})
    theirs = Counter({(int(tid), state): int(ns) for tid, state, ns in query(browser, """
        select tid, state, sum(dur) from thread_state join thread using (utid)
        where tid > 0 and dur > 0 group by 1, 2""")})
    same("sums by thread and state", {key: (theirs[key], ours[key]) for key in ours | theirs
                                      if theirs[key] != ours[key]}, {})

    same("wakers", Counter(map(tuple, query(browser, """
        select sleeper.tid, waker.tid from thread_state state join thread sleeper using (utid)
        join thread waker on waker.utid = waker_utid
        where waker.tid > 0 and irq_context is not 1"""))),
         Counter((str(wait["tid"]), str(wait["waker"]["tid"])) for wait in timeline["waits"]
                 if wait["waker_kind"] == "task" and 0 < wait["runq_ns"] < wait["length_ns"]))

    same("the longest wait for the lock", query(browser, """
        select extract_arg(arg_set_id, 'debug.object'), extract_arg(arg_set_id, 'debug.user stack')
            like '%look_up < serve%', extract_arg(arg_set_id, 'debug.waker') like 'refresher%'
        from slice where name like '%look_up' order by ts limit 1"""),
         [["lock index_lock", "1", "1"]])
    same("arrows to that worker", query(browser, """
        select count(*) > 0 from flow join thread_slice waker on waker.id = slice_out
        join thread_slice woken on woken.id = slice_in
        where waker.thread_name = 'refresher' and woken.thread_name = 'worker'"""), [["1"]])
    same("blocked functions", query(browser, """
        select count(*) > 0 from thread_state where blocked_function is not null"""), [["1"]])


def take_screenshot(browser: Chrome, path: str) -> None:
    browser.execute_script("document.querySelector('.cookie-consent button')?.click()")
    [[wait, track]] = query(browser, """
        select id, track_id from slice where name like '%look_up' order by ts limit 1""")
    WebDriverWait(browser, 60).until(
        lambda _: browser.find_elements(By.CLASS_NAME, "track-group-panel"))
    browser.execute_script("""
        const [id, track] = arguments;
        const trackKey = globals.trackManager.trackKeyByTrackId.get(track);
        globals.setLegacySelection({kind: 'SLICE', id, trackKey, table: 'slice'},
                                   {pendingScrollId: id});""", int(wait), int(track))
    time.sleep(5)
    browser.save_screenshot(path)


def main(ui: str, trace: str, waits: str, threads: str, screenshot: str = "") -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=ui))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    options = ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--window-size=1400,1000")
    # The application would fetch fonts and report its use.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument("--no-proxy-server")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with Chrome(options=options, service=Service(shutil.which("chromedriver"))) as browser:
        wait = WebDriverWait(browser, 300)
        browser.get(f"http://127.0.0.1:{server.server_port}/?testing=1")
        wait.until(lambda _: browser.find_element(By.CSS_SELECTOR, "input.trace_file")
                   ).send_keys(str(Path(trace).resolve()))
        wait.until(lambda _: browser.execute_script("return globals.state.engine?.ready"))
        if screenshot:
            take_screenshot(browser, screenshot)
        check(browser, json.loads(Path(waits).read_text()),
              json.loads(Path(threads).read_text())["threads"])


main(*sys.argv[1:])
