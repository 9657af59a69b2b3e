#!/usr/bin/env python3
"""The scan of six CUDA libraries beside cuobjdump, and beside decompression alone.

Needs the libraries (CUDA_LIBRARY_DIR), cuobjdump (CUOBJDUMP), readelf, GNU time and libzstd.
"""

from __future__ import annotations

import argparse
import ctypes
import ctypes.util
import os
import struct
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import LIBRARIES, WARPFIT, best, library, run_once, tool


def fatbin_section(path: Path) -> bytes:
    sections = subprocess.check_output([tool("readelf"), "-SW", path], text=True)
    _, _, offset, size = sections.split(" .nv_fatbin ")[1].split()[:4]
    with path.open("rb") as file:
        file.seek(int(offset, 16))
        return file.read(int(size, 16))


def zstd_cubins(section: bytes) -> list[tuple[bytes, int]]:
    """Each compressed cubin, with its expanded size."""
    frames = []
    end = 0
    while (start := section.find(b"\x50\xed\x55\xba", end)) >= 0:
        at = start + 16
        end = at + struct.unpack_from("<Q", section, start + 8)[0]
        while at < end:
            kind, _, header, padded, exact = struct.unpack_from("<HHIQI", section, at)
            flags, _, expanded = struct.unpack_from("<QQQ", section, at + 40)
            if kind == 2 and flags & 0x8000:
                frames.append((section[at + header : at + header + exact], expanded))
            at += header + padded
    return frames


def decompression_seconds(frames: list[tuple[bytes, int]]) -> float:
    """The CPU time of libzstd alone: from memory, into one buffer that is already paged in."""
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
    decompress = zstd.ZSTD_decompressDCtx
    decompress.restype = ctypes.c_size_t
    decompress.argtypes = [
        ctypes.c_void_p,
        ctypes.c_char_p,
        ctypes.c_size_t,
        ctypes.c_char_p,
        ctypes.c_size_t,
    ]
    context = zstd.ZSTD_createDCtx()
    output = ctypes.create_string_buffer(max(size for _, size in frames))
    ctypes.memset(output, 1, len(output))
    start = time.process_time()
    for frame, size in frames:
        if decompress(context, output, size, frame, len(frame)) != size:
            raise ValueError("a frame did not decompress")
    return time.process_time() - start


def beside_cuobjdump(rounds: int) -> None:
    """`ceiling` is what a reader would reach that did nothing but decompress, on every core."""
    print("report --shallow --format json, beside cuobjdump -res-usage")
    print(
        f"{'':10}{'seconds':>9}{'cuobjdump':>11}{'faster':>8}{'MiB':>7}{'cuobjdump':>11}"
        f"{'smaller':>9}{'ceiling':>9}"
    )
    cores = len(os.sched_getaffinity(0))
    faster, smaller = [], []
    for name in LIBRARIES:
        path = library(name)
        frames = zstd_cubins(fatbin_section(path))
        turns = [
            (
                run_once([WARPFIT, "report", "--shallow", "--format", "json", path]),
                run_once([tool("cuobjdump"), "-res-usage", path]),
                decompression_seconds(frames) if frames else 0.0,
            )
            for _ in range(rounds)
        ]
        our_runs, their_runs, floors = zip(*turns, strict=True)
        ours, theirs = best(our_runs), best(their_runs)
        faster.append(theirs.wall / ours.wall)
        smaller.append(theirs.peak_mib / ours.peak_mib)
        ceiling = f"{theirs.wall * cores / min(floors):9.1f}" if frames else ""
        print(
            f"{name:10}{ours.wall:9.3f}{theirs.wall:11.3f}{faster[-1]:8.1f}"
            f"{ours.peak_mib:7.0f}{theirs.peak_mib:11.0f}{smaller[-1]:9.1f}{ceiling}"
        )
    print(f"{'geometric mean':30}{geometric_mean(faster):8.1f}{geometric_mean(smaller):27.1f}")


def beside_decompression(rounds: int) -> None:
    print("CPU seconds of report --shallow, beside decompression alone")
    print(f"{'':10}{'zstd':>7}{'1 job':>8}{'ratio':>7}{'all jobs':>10}{'ratio':>7}")
    ratios = []
    for name in LIBRARIES:
        path = library(name)
        frames = zstd_cubins(fatbin_section(path))
        if not frames:
            continue
        command: list[str | Path] = [WARPFIT, "report", "--shallow", path]
        turns = [
            (decompression_seconds(frames), run_once([*command, "--jobs", "1"]), run_once(command))
            for _ in range(rounds)
        ]
        floors, alone, together = zip(*turns, strict=True)
        floor, one, every = min(floors), best(alone).cpu, best(together).cpu
        ratios.append((one / floor, every / floor))
        print(f"{name:10}{floor:7.3f}{one:8.3f}{one / floor:7.2f}{every:10.3f}{every / floor:7.2f}")
    one, every = (geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"{'geometric mean':25}{one:7.2f}{every:17.2f}")


def beside_another_build(other: str, rounds: int) -> None:
    """A machine's speed drifts, so each ratio is of two runs in a row, and the median counts."""
    print(f"report --shallow --format json: the speed, where that of {other} is 1")
    speeds = []
    for name in LIBRARIES:
        words: list[str | Path] = ["report", "--shallow", "--format", "json", library(name)]
        speeds.append(
            median(
                run_once([other, *words]).wall / run_once([WARPFIT, *words]).wall
                for _ in range(rounds)
            )
        )
        print(f"{name:16}{speeds[-1]:.2f}")
    print(f"{'geometric mean':16}{geometric_mean(speeds):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    parser.add_argument("--only", choices=["cuobjdump", "decompression"])
    parser.add_argument("--beside", metavar="WARPFIT", help="compare with another build instead")
    arguments = parser.parse_args()
    if arguments.beside:
        beside_another_build(arguments.beside, arguments.rounds)
        return
    if arguments.only != "decompression":
        beside_cuobjdump(arguments.rounds)
    if arguments.only != "cuobjdump":
        beside_decompression(arguments.rounds)


if __name__ == "__main__":
    main()
