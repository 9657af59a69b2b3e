#!/usr/bin/env python3
"""Each command in each format, and each Python call, beside the same command.

Usage: bench/everything.py OLD NEW TRACE

OLD and NEW are two builds of a library. Needs GNU time, and Python's warpfit and pandas. The web
page has bench/web.py, and the floors of a scan and a trace are in libraries.py and traces.py.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from operator import methodcaller
from pathlib import Path
from typing import Any

import pandas as pd  # noqa: F401 (so that no call pays for the import)

import warpfit

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import WARPFIT, Command, in_turns, run_once

FORMATS = {
    "report": "table json csv markdown html",
    "explain": "table json html",
    "fits": "table json csv markdown html",
    "diff": "table json csv markdown html",
    "check": "table json csv markdown sarif",
    "profile": "table json csv markdown html",
}

# What is done with a result, and the command's format that says as much.
USES: dict[str, tuple[str, Callable[[Any], object]]] = {
    "str": ("table", str),
    "to_text": ("json", methodcaller("to_text", "json")),
    "to_dict": ("json", methodcaller("to_dict")),
    "to_records": ("json", methodcaller("to_records")),
    "to_pandas": ("json", methodcaller("to_pandas")),
    "notebook": ("json", methodcaller("_repr_html_")),
}


def beside(call: Callable[[], object], command: Command, rounds: int) -> tuple[float, float]:
    """The best seconds of each, taken in turns. A call's time includes freeing its result."""
    calls, commands = [], []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        calls.append(time.perf_counter() - start)
        commands.append(run_once(command).wall)
    return min(calls), min(commands)


def measure(old: str, new: str, trace: str, saved: str, rounds: int) -> None:
    reports = warpfit.report(old), warpfit.report(new)
    Path(saved).write_text(reports[1].to_text("json"))
    kernel = f"^{reports[1][0].name}$"
    words = {
        "report": [new],
        "explain": [new, "--kernel", kernel],
        "fits": [new, "--gpu", "a100,h100"],
        "diff": [old, new],
        "check": [new, "--baseline", saved],
        "profile": [trace],
    }
    for command, formats in FORMATS.items():
        names = formats.split()
        lines = [[WARPFIT, command, *words[command], "--format", name] for name in names]
        table, *others = (cost.wall for cost in in_turns(lines, rounds))
        ratios = (
            f"{name} {cost / table:.2f}" for name, cost in zip(names[1:], others, strict=True)
        )
        print(f"{command:20}{table:7.3f} s  {'  '.join(ratios)}")
    calls: dict[str, Callable[[], Any]] = {
        "report": lambda: warpfit.report(new),
        "fits": lambda: warpfit.fits(new, gpu=["a100", "h100"]),
        "diff": lambda: warpfit.diff(old, new),
        "diff of reports": lambda: warpfit.diff(*reports),
        "check": lambda: warpfit.check(new, baseline=saved),
        "profile": lambda: warpfit.profile(trace),
    }
    print("Python, as a multiple of the command's time")
    for name, call in calls.items():
        command = name.split()[0]
        print(f"{name:20}", end="")
        for use, (form, method) in USES.items():
            line = [WARPFIT, command, *words[command], "--format", form]
            ours, theirs = beside(lambda: method(call()), line, rounds)  # noqa: B023
            print(f"{use} {ours / theirs:.2f}", end="  ", flush=True)
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("old", "new", "trace"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(given.old, given.new, given.trace, f"{folder}/saved.json", given.rounds)


if __name__ == "__main__":
    main()
