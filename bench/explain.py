#!/usr/bin/env python3
"""`warpfit explain` with source lines, beside `cuxray report`. It should be 50 times as fast.

Needs cuxray (PyPI; CUXRAY), and on the path the nvdisasm and cuobjdump that cuxray runs.
"""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import ROOT, WARPFIT, Command, in_turns, tool

TARGET = 50
ROUNDS = 3


def ratio(cubin: Path) -> float:
    """Where it finds nvdisasm, `explain` also runs that, to show what holds the registers."""
    explain: Command = [WARPFIT, "explain", cubin]
    hidden = ["env", "PATH=", f"CUDA_HOME={cubin}"]
    cuxray: Command = [tool("cuxray"), "report", "--no-cache", cubin]
    ours, traced, theirs = in_turns([[*hidden, *explain], explain, cuxray], ROUNDS)
    times = theirs.cpu / ours.cpu
    print(
        f"{cubin.name}: {ours.cpu:.4f} CPU seconds, and cuxray {theirs.cpu:.2f}: {times:.0f} times;"
        f" with nvdisasm {traced.cpu:.2f}: {theirs.cpu / traced.cpu:.0f} times"
    )
    return times


if __name__ == "__main__":
    cubins = [*map(Path, sys.argv[1:])] or [ROOT / "tests/fixtures/source/spill_loop.cubin"]
    sys.exit(0 if min(map(ratio, cubins)) >= TARGET else 1)
