#!/usr/bin/env python3
"""What ten times the input costs: in one library, in many files, in one cubin, in a gate,
where a profile is joined to code, and in the other commands.

Needs ptxas, objcopy, GNU time and the stand-in driver that `make test` builds. The larger
cubin has over 65,280 sections.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from common.measure import ROOT, WARPFIT, Command, in_turns, tool
from common.traces import launch, write_trace

FIXTURES = ROOT / "tests" / "fixtures" / "nvidia"


def one_library(path: Path, scale: int) -> int:
    section = path.with_suffix(".section")
    section.write_bytes((FIXTURES / "demo.fatbin").read_bytes() * 500 * scale)
    change = f"--update-section=.nv_fatbin={section}"
    subprocess.check_call([tool("objcopy"), change, FIXTURES / "small_13.o", path])
    return 24 * 500 * scale


def many_files(path: Path, scale: int) -> int:
    cubin = (FIXTURES / "small_13_sm_90a.cubin").read_bytes()
    for index in range(3000 * scale):
        file = path / str(index // 100) / f"{index}.cubin"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(cubin)
    return 3000 * scale


def one_cubin(path: Path, scale: int) -> int:
    source = path.with_suffix(".ptx")
    kernels = "".join(f".visible .entry k{index}() {{ ret; }}\n" for index in range(2300 * scale))
    source.write_text(f".version 8.0\n.target sm_80\n.address_size 64\n{kernels}")
    subprocess.check_call([tool("ptxas"), "-O0", "-arch=sm_80", source, "-o", path])
    return 2300 * scale


def compare(make: Callable[[Path, int], int], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "small"), Path(folder, "large")]
        counts = [make(paths[0], 1), make(paths[1], 10)]
        commands = [[WARPFIT, "report", "--format", "json", str(path)] for path in paths]
        found = len(json.loads(subprocess.check_output(commands[1]))["kernels"])
        if found != counts[1]:
            raise SystemExit(f"{make.__name__}: {found} kernels instead of {counts[1]}")
        small, large = in_turns(commands, rounds)
    per_kernel = (large.peak_mib - small.peak_mib) * 2**20 / (counts[1] - counts[0])
    print(
        f"{make.__name__:12}{counts[1]:9,}{small.wall:9.3f}{large.wall:9.3f}"
        f"{large.wall / small.wall:7.1f}{small.peak_mib:8.0f}{large.peak_mib:8.0f}"
        f"{per_kernel:14.0f}"
    )


def write_log(path: Path, names: list[str], registers: int = 32) -> None:
    path.write_text(
        "".join(
            f"ptxas info    : Compiling entry function '{name}' for 'sm_80'\n"
            f"ptxas info    : Used {registers} registers, used 1 barriers\n"
            for name in names
        )
    )


def rules_and_kernels(folder: Path, scale: int) -> tuple[int, list[str]]:
    names = [f"kernel_{index}_of_many" for index in range(300 * scale)]
    write_log(folder / "build.log", names)
    rules = (f"[[rule]]\nkernel = '^{name}$'\nblock = 256\nmax_registers = 64\n" for name in names)
    (folder / "warpfit.toml").write_text("".join(rules))
    return len(names), [f"{folder}/build.log", f"--config={folder}/warpfit.toml"]


def broad_rules(folder: Path, scale: int) -> tuple[int, list[str]]:
    """Every rule has a pattern of its own, and matches every kernel."""
    write_log(folder / "build.log", [f"kernel_{index}" for index in range(2000 * scale)])
    rules = (
        f"[[rule]]\nkernel = 'kernel_\\d+$|other_{index}'\nblock = 256\nmax_registers = 64\n"
        for index in range(200 * scale)
    )
    (folder / "warpfit.toml").write_text("".join(rules))
    return 2000 * scale, [f"{folder}/build.log", f"--config={folder}/warpfit.toml"]


def one_name(folder: Path, scale: int) -> tuple[int, list[str]]:
    """Against a baseline that was saved for another architecture than the GPU's."""
    figures = {"name": "k", "arch": "sm_80", "registers": 32}
    rows = [{**figures, "arch": "sm_75"}] * 3000 * scale
    rows += [{**figures, "static_shared_bytes": index} for index in range(3000 * scale)]
    for name in ("old.json", "new.json"):
        (folder / name).write_text(json.dumps({"schema": 1, "kernels": rows}))
    return 3000 * scale, [f"{folder}/new.json", f"--baseline={folder}/old.json", "--gpu=rtx3090"]


def unlaunchable(folder: Path, scale: int) -> tuple[int, list[str]]:
    """Every kernel fails on a required GPU, as the baseline recorded."""
    write_log(folder / "build.log", [f"kernel_{index}" for index in range(3000 * scale)])
    (folder / "warpfit.toml").write_text("gpus = ['rtx3090']\n[[rule]]\ndynamic_shared = '128K'")
    words = [
        f"{folder}/build.log",
        f"--config={folder}/warpfit.toml",
        f"--baseline={folder}/b.json",
    ]
    subprocess.run([WARPFIT, "check", *words, "--update-baseline"], check=True, capture_output=True)
    return 3000 * scale, words


def compare_gates(make: Callable[[Path, int], tuple[int, list[str]]], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        cases = [make(Path(first), 1), make(Path(second), 10)]
        commands = [[WARPFIT, "check", "--format=json", *words] for _, words in cases]
        found = json.loads(subprocess.check_output(commands[1]))["checked"]
        if found != cases[1][0]:
            raise SystemExit(f"{make.__name__}: {found} kernels instead of {cases[1][0]}")
        small, large = in_turns(commands, rounds)
    print(
        f"{make.__name__:18}{found:9,}{small.cpu:9.3f}{large.cpu:9.3f}{large.cpu / small.cpu:7.1f}"
    )


def shared_sizes(folder: Path, scale: int) -> tuple[int, Path, Path]:
    """One kernel, launched with many sizes of shared memory."""
    write_log(folder / "build.log", ["k"])
    events = [launch("k", shared=4 * index) for index in range(2000 * scale)]
    a100 = {"id": 0, "computeMajor": 8, "computeMinor": 0, "numSms": 108}
    return len(events), folder / "build.log", write_trace(folder / "trace.json", events, a100)


def variants(folder: Path, scale: int) -> tuple[int, Path, Path]:
    """Triton's variants of one kernel, each launched with its own shared memory."""
    source = ROOT / "tests/fixtures/shipped/triton/add_90/add.cubin"
    metadata = json.loads(source.with_suffix(".json").read_text())
    sizes = range(0, 8000 * scale, 4)
    for size in sizes:
        copy = folder / f"cache/{size}/add.cubin"
        copy.parent.mkdir(parents=True)
        copy.write_bytes(source.read_bytes())
        copy.with_suffix(".json").write_text(json.dumps(metadata | {"shared": size}))
    events = [launch("add", 32 * metadata["num_warps"], shared=size) for size in sizes]
    return len(events), folder / "cache", write_trace(folder / "trace.json", events)


def namesakes(folder: Path, scale: int) -> tuple[int, Path, Path]:
    """Kernels of one name that take any launch, and as many grids."""
    count = 2000 * scale
    (folder / "build.log").write_text(
        "".join(
            "ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
            f"ptxas info    : Used 32 registers, used 1 barriers, {index} bytes smem\n"
            for index in range(count)
        )
    )
    events = [launch("k", grid=1 + index) for index in range(count)]
    return count, folder / "build.log", write_trace(folder / "trace.json", events)


def compare_joins(make: Callable[[Path, int], tuple[int, Path, Path]], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        cases = [make(Path(first), 1), make(Path(second), 10)]
        by_flag: dict[str, list[Command]] = {
            "--launches": [["report", code, "--launches", trace] for _, code, trace in cases],
            "--code": [["profile", trace, "--code", code] for _, code, trace in cases],
            "diff": [["diff", code, code, "--launches", trace] for _, code, trace in cases],
        }
        for flag, words in by_flag.items():
            commands: list[Command] = [[WARPFIT, *one, "--format=json"] for one in words]
            result = json.loads(subprocess.check_output(commands[1], stderr=subprocess.DEVNULL))
            rows = result.get("kernels", result.get("launches"))
            found = len(rows) if rows else result["counts"]["unchanged"]
            if found != cases[1][0]:
                raise SystemExit(f"{make.__name__}: {found} rows instead of {cases[1][0]}")
            small, large = in_turns(commands, rounds)
            print(
                f"{make.__name__:13}{flag:11}{found:7,}{small.cpu:9.3f}{large.cpu:9.3f}"
                f"{large.cpu / small.cpu:7.1f}{large.peak_mib:10.0f}"
            )


def hungry_kernels(path: Path, count: int) -> Path:
    """Each holds 80 values at once, so a sweep has caps to try."""
    body = "".join(
        [f"ld.volatile.global.u32 %r{index}, [%a+{4 * index}];" for index in range(80)]
        + [f"st.volatile.global.u32 [%a], %r{index};" for index in range(80)]
    )
    head = "(.param .u64 p) { .reg .u32 %r<80>; .reg .u64 %a; ld.param.u64 %a, [p];"
    kernels = "".join(f".visible .entry k{index}{head}{body} ret; }}\n" for index in range(count))
    path.write_text(f".version 8.0\n.target sm_80\n.address_size 64\n{kernels}")
    return path


def other_commands(folder: Path, scale: int) -> dict[str, Command]:
    """For each step of the scale, 2,000 kernels; but 10 to compile, and 60 for the driver."""
    (folder / "copies").mkdir()
    for index in range(10 * scale):
        (folder / f"copies/{index}.fatbin").write_bytes((FIXTURES / "demo.fatbin").read_bytes())
    names = [f"kernel_{index}" for index in range(2000 * scale)]
    old, new, paste = folder / "old.log", folder / "new.log", folder / "paste.txt"
    write_log(old, names)
    write_log(new, names, 72)
    trace = write_trace(folder / "trace.json", [launch(name) for name in names])
    error = (
        "ptxas error   : Entry function '{}' uses too much shared data (0xd000 bytes, 0xc000 max)\n"
    )
    paste.write_text("".join(map(error.format, names)))
    return {
        "explain": ["explain", new],
        "fits": ["fits", new, "--gpu=a100", "--block=256"],
        "diff": ["diff", new, old, "--block=256"],
        "profile": ["profile", trace],
        "diagnose": ["diagnose", paste],
        "sweep": ["sweep", hungry_kernels(folder / "k.ptx", 10 * scale), "--gpu=a100"],
        "verify": ["verify", folder / "copies"],
    }


def compare_other_commands(rounds: int) -> None:
    os.environ["LD_LIBRARY_PATH"] = str(Path(WARPFIT).parent / "tests/stand_in")
    os.environ["STAND_IN"] = f"card h100\nrecorded {FIXTURES}/demo.fatbin.txt"
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        cases = [other_commands(Path(first), 1), other_commands(Path(second), 10)]
        for name in cases[0]:
            commands: list[Command] = [[WARPFIT, *case[name], "--format=json"] for case in cases]
            small, large = in_turns(commands, rounds)
            print(f"{name:27}{small.cpu:9.3f}{large.cpu:9.3f}{large.cpu / small.cpu:7.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    parser.add_argument("--gate-only", action="store_true", help="measure only check")
    parser.add_argument("--joins-only", action="store_true", help="only --launches and --code")
    arguments = parser.parse_args()
    rounds = arguments.rounds
    if not arguments.gate_only:
        print("joins, CPU time            rows    1x, s   10x, s  ratio  10x, MiB")
        for join in (shared_sizes, variants, namesakes):
            compare_joins(join, rounds)
    if arguments.joins_only:
        return
    print("check, CPU time     kernels    1x, s   10x, s  ratio")
    for gate in (rules_and_kernels, broad_rules, one_name, unlaunchable):
        compare_gates(gate, rounds)
    if arguments.gate_only:
        return
    print("others, CPU time               1x, s   10x, s  ratio")
    compare_other_commands(rounds)
    print("              kernels    1x, s   10x, s  ratio 1x, MiB     10x  bytes/kernel")
    for make in (one_library, many_files, one_cubin):
        compare(make, rounds)


if __name__ == "__main__":
    main()
