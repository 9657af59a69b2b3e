"""Measures the HTML report of a large library, and the calculator reading it, in Chromium.

Usage: python bench/web.py build/warpfit build/web/site/index.html LIBRARY [--beside PAGE]
"""

from __future__ import annotations

import argparse
import gzip
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

RUNS = 5
# Each returns milliseconds of script and layout, for the slowest of its inputs.
SLOWEST_INPUT = """([selector, texts]) => {
  const field = document.querySelector(selector);
  return Math.max(...texts.map((text) => {
    const start = performance.now();
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    document.body.getBoundingClientRect();
    return performance.now() - start;
  }));
}"""
# Playwright's own waiting looks only twice a second.
AWAIT_TITLE = """async () => {
  while (!document.querySelector("#listing h1")) await new Promise((go) => setTimeout(go, 5));
  return document.querySelector("#listing h1").textContent;
}"""
WATCH_PAUSES = """() => {
  window.longestPause = 0;
  let last = performance.now();
  setInterval(() => {
    longestPause = Math.max(longestPause, performance.now() - last);
    last = performance.now();
  }, 5);
}"""


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def open_page(page: Page, path: Path) -> None:
    page.goto("about:blank")
    page.goto(path.as_uri())
    page.locator(".verdict").wait_for()


def measure_report(page: Page, warpfit: Path, library: Path, report: Path) -> None:
    command: list[str | Path] = [warpfit, "report", library, "--format", "html", "-o", report]
    written = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    opened = median_seconds(lambda: open_page(page, report))
    typed = page.evaluate(SLOWEST_INPUT, ["[type=search]", ["g", "ge", "gem", "gemv sm_9", ""]])
    print(page.locator("h1").inner_text())
    print(f"report: {report.stat().st_size / 1e6:.2f} MB, written in {written:.2f} s")
    print(f"  opens in {opened:.2f} s; the slowest keystroke of a search takes {typed:.0f} ms")


def measure_calculator(page: Page, site: Path) -> None:
    text = site.read_bytes()
    print(f"calculator: {len(text) / 1e6:.2f} MB, {len(gzip.compress(text)) / 1e6:.2f} MB gzipped")
    opened = median_seconds(lambda: open_page(page, site))
    typed = page.evaluate(SLOWEST_INPUT, ["#registers", [str(n) for n in range(20, 250, 10)]])
    print(f"  opens in {opened:.2f} s; the slowest change of a number takes {typed:.0f} ms")


def time_reading(page: Page, site: Path, library: Path) -> tuple[float, str]:
    open_page(page, site)
    page.evaluate(WATCH_PAUSES)
    start = time.perf_counter()
    page.locator("#chooser").set_input_files(library)
    title = page.evaluate(AWAIT_TITLE)
    seconds, pause = time.perf_counter() - start, page.evaluate("longestPause")
    return seconds, f"reads {title} in {seconds:.2f} s; its longest pause is {pause:.0f} ms"


def measure_reading(page: Page, sites: list[Path], library: Path) -> None:
    turns = [[time_reading(page, site, library) for site in sites] for _ in range(RUNS)]
    for site, runs in zip(sites, zip(*turns, strict=True), strict=True):
        print(site, statistics.median_low(runs)[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("warpfit", "site", "library"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--beside", type=Path, help="another version's page, to read in turns")
    arguments = parser.parse_args()
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        measure_report(page, arguments.warpfit, arguments.library, Path(folder) / "report.html")
        measure_calculator(page, arguments.site)
        others = [arguments.beside.resolve()] if arguments.beside else []
        measure_reading(page, [arguments.site, *others], arguments.library)


if __name__ == "__main__":
    main()
