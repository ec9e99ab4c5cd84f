"""Times the web lab in a headless Chromium, and prints Markdown."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from common import SEALAB, UNIVERSES, print_table
from playwright.sync_api import Page, sync_playwright

ROUNDS = 5
FIRST_CLIP = """async () => {
    const began = performance.now();
    document.querySelector("form .primary").click();
    while (!document.querySelector(".player img")?.naturalWidth) await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""


@contextmanager
def lab(episodes: int = 0) -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        where = {"cwd": folder, "env": os.environ | {"SEALAB_HOME": folder}}
        if episodes:
            options = ["--sensor=noisy_oracle", "--scientist=reference", f"--seeds=0..{episodes}"]
            subprocess.run([SEALAB, "run", *options], check=True, capture_output=True, **where)
        command = [SEALAB, "serve", "--port=0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **where) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                yield browser.new_page(base_url=server.stderr.readline().split()[-1])
            finally:
                server.terminate()


def first_clips() -> Iterator[list[object]]:
    def once(page: Page, universe: str, level: str) -> float:
        page.goto("/")
        page.select_option("#universe", universe)
        page.select_option("#camera", level)
        seconds = page.evaluate(FIRST_CLIP)
        page.wait_for_selector("#outcome > *", timeout=300_000)
        return seconds

    with lab() as page:
        for level in "013":
            seconds = [once(page, universe, level) for universe in UNIVERSES for _ in range(ROUNDS)]
            yield [level, f"{median(seconds):.2f}", f"{max(seconds):.2f}"]


def lists() -> Iterator[list[object]]:
    def once(page: Page, path: str) -> float:
        began = time.perf_counter()
        page.goto(path)
        return time.perf_counter() - began

    for episodes in (1000, 10_000):
        with lab(episodes) as page:
            page.goto("/")
            first = once(page, "/runs")
            later = [
                median(once(page, path) for _ in range(ROUNDS))
                for path in ("/runs", "/runs?words=orbit+oracle")
            ]
            yield [episodes, *(f"{seconds:.2f}" for seconds in (first, *later))]


if __name__ == "__main__":
    print_table("Seconds from Run to the first clip", ["Level", "Median", "Worst"], first_clips())
    print_table("Seconds to load the list", ["Episodes", "First", "Later", "Searched"], lists())
