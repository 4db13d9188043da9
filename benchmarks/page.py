"""Time the page in Chromium, from a key to the painted answer, less the pause for typing.

Start `dicesql serve --no-browser`, then run: python benchmarks/page.py http://127.0.0.1:8642/
"""

from __future__ import annotations

import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright

ROLLS = ["4d6kh3", "d20", "10d10>=7", "d6!"]
TIMES = 15
PAUSE = 120  # milliseconds, as in main.js
TYPE_AND_WAIT = """(text) => new Promise((done) => {
    const [editor, answer] = [document.querySelector("[name=source]"), document.getElementById("answer")];
    editor.select();
    const start = performance.now();
    document.execCommand("insertText", false, text);
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(answer, { attributeFilter: ["aria-busy"] });
})"""


def main(address: str) -> None:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        page.goto(address)
        page.locator("tbody").wait_for()
        for roll in ROLLS:
            times = [page.evaluate(TYPE_AND_WAIT, f"{roll} + {bonus}") - PAUSE for bonus in range(TIMES)]
            print(f"{roll:10} median {statistics.median(times):4.0f} ms, slowest {max(times):4.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
