#!/usr/bin/env python3
"""A first build, and `fits` on an environment, each beside another version of warpfit.

Both checkouts are built in a temporary folder, without ccache, and at the same time, since a
machine's speed drifts. Needs GNU time.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import ROOT, Command, Cost, in_turns, run_once


def first_build(source: Path, folder: Path) -> Cost:
    """As `make build` does it, on half of the cores."""
    configure = ["cmake", "--preset=release", "-B", str(folder), "-DWARPFIT_BUILD_TESTS=OFF"]
    subprocess.run(configure, cwd=source, check=True, capture_output=True)
    jobs = f"-j{max(len(os.sched_getaffinity(0)) // 2, 1)}"
    return run_once(["cmake", "--build", folder, jobs, "--target", "warpfit_cli"])


def show(what: str, ours: Cost, theirs: Cost) -> None:
    print(
        f"{what}: {ours.wall:.1f} s beside {theirs.wall:.1f}; "
        f"{ours.cpu:.1f} s of CPU beside {theirs.cpu:.1f} ({ours.cpu / theirs.cpu:.0%}); "
        f"{ours.peak_mib:.0f} MiB beside {theirs.peak_mib:.0f} "
        f"({ours.peak_mib / theirs.peak_mib:.0%})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the other version's sources")
    parser.add_argument("environment", type=Path, help="a folder, such as one with PyTorch")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    given = parser.parse_args()
    os.environ["CCACHE_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = Path(name, "ours"), Path(name, "theirs")
        with ThreadPoolExecutor() as pool:
            show("first build", *pool.map(first_build, (ROOT, given.checkout), (ours, theirs)))
        # Status 1 is an answer too: an older version fails such an environment.
        script = '"$0" fits "$1"; [ $? -le 1 ]'
        commands: list[Command] = [
            ["sh", "-c", script, folder / "warpfit", given.environment] for folder in (ours, theirs)
        ]
        show("fits", *in_turns(commands, given.rounds))


if __name__ == "__main__":
    main()
