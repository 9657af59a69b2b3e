"""The functions that read files."""

from __future__ import annotations

import json
import mmap
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import warpfit
from common.command import Warpfit


def test_figures_are_those_that_ptxas_printed(demo: Path) -> None:
    (kernel,) = warpfit.report(demo, gpu="h100", kernel="pair_exchange", block=128).kernels
    assert (kernel.demangled, kernel.arch) == ("pair_exchange(float*)", "sm_90")
    assert (kernel.barriers, kernel.static_shared_bytes) == (16, 512)
    assert (kernel.blocks_per_sm, kernel.limiters) == (4, ["barriers"])


def test_report_mirrors_the_command(command: Warpfit, demo: Path) -> None:
    flags = ["--gpu=a100,rtx4090", "--sort=registers", "--top=5", "--shallow", "--jobs=1"]
    expected = command.json("report", demo, *flags)
    report = warpfit.report(
        demo, gpu=["a100", "rtx4090"], sort="registers", top=5, shallow=True, jobs=1
    )
    assert len(report.kernels) == 5
    assert report.to_dict() == expected
    assert report.to_records() == expected["kernels"]


def test_a_kernel_has_the_fields_of_explain(command: Warpfit, demo: Path) -> None:
    flags = ["explain", demo, "--gpu=h100", "--kernel=matmul"]
    (expected,) = command.json(*flags)["kernels"]
    (kernel,) = warpfit.report(demo, gpu="h100", kernel="matmul").kernels
    assert {name: getattr(kernel, name) for name in expected} == expected
    assert kernel.to_dict(explained=True) == expected
    # The module looks for nvdisasm in its own environment, so the command must look there too.
    assert f"{kernel}\n" == command(*flags, env={"VIRTUAL_ENV": sys.prefix}).stdout


def test_every_kind_of_input(demo: Path, tmp_path: Path) -> None:
    data = demo.read_bytes()
    odd_name = shutil.copy(demo, tmp_path / os.fsdecode(b"caf\xe9.fatbin"))
    with demo.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        inputs: list[Any] = [str(demo), odd_name, tmp_path, data, bytearray(data), mapped]
        assert [len(warpfit.report(item).kernels) for item in inputs] == [24] * 6
    assert len(warpfit.report(data, iter([data, data])).kernels) == 72


def test_a_function_gives_dynamic_shared_memory(demo: Path) -> None:
    report = warpfit.report(demo, block=128, dynamic_shared=lambda threads: 8 * threads, jobs=2)
    assert {kernel.dynamic_shared_bytes for kernel in report.kernels} == {1024}
    with pytest.raises(KeyError):
        warpfit.report(demo, dynamic_shared={0: 0}.__getitem__)


def test_a_scan_lets_other_threads_run(demo: Path, tmp_path: Path) -> None:
    # The scan waits on a pipe that only another thread fills, so holding the lock would hang.
    program = f"""
import os, threading, warpfit
read_end, write_end = os.pipe()
os.dup2(read_end, 0)
def feed():
    with open(write_end, "wb") as pipe:
        pipe.write(open({str(demo)!r}, "rb").read() + bytes(1 << 20))
threading.Thread(target=feed).start()
print(len(warpfit.report("-").kernels))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, timeout=300)
    assert printed == b"24\n"


def test_nothing_to_read_raises_the_commands_message(
    command: Warpfit, demo: Path, tmp_path: Path
) -> None:
    (tmp_path / "empty").touch()
    (tmp_path / "notes.txt").write_text("no GPU code here\n")
    for name in "absent", "empty", "notes.txt":
        with pytest.raises(warpfit.Error) as raised:
            warpfit.report(tmp_path / name)
        assert str(raised.value) in command("report", tmp_path / name, status=2).stderr
        assert isinstance(raised.value, FileNotFoundError) == (name == "absent")
    with pytest.raises(warpfit.Error, match="no_such_kernel"):
        warpfit.report(demo, kernel="no_such_kernel")
    with pytest.raises(warpfit.Error, match="no input"):
        warpfit.report([])
    with pytest.raises(ValueError, match="null byte"):
        warpfit.report(f"{demo}\0.txt")


def test_damage_warns_and_keeps_the_rest(demo: Path) -> None:
    with pytest.warns(warpfit.IncompleteWarning, match="<bytes>"):
        report = warpfit.report(demo, demo.read_bytes()[:100])
    assert (report.complete, len(report.kernels)) == (False, 24)
    assert "incomplete" in repr(report)


def test_wrong_arguments_are_type_errors(demo: Path) -> None:
    wrong: Any = 7
    with pytest.raises(TypeError, match="not int"):
        warpfit.report(wrong)
    with pytest.raises(TypeError, match="registers"):
        warpfit.report(demo, registers=wrong)  # type: ignore[call-arg]


def test_records_make_a_data_frame(demo: Path) -> None:
    frame = pd.DataFrame(warpfit.report(demo).to_records())
    assert frame.groupby("arch").registers.max().to_dict() == {
        "sm_80": 122,
        "sm_89": 94,
        "sm_90": 98,
        "sm_120": 96,
    }


def test_a_guessed_block_size_is_marked(fixtures: Path) -> None:
    path = fixtures / "nvidia" / "demo.fatbin"
    guessed = warpfit.report(path, gpu="sm_90", kernel="saxpy")
    known = warpfit.report(path, gpu="sm_90", kernel="saxpy", block=256)
    for shown in guessed, guessed.kernels[0]:
        assert "<td>1024?</td>" in shown._repr_html_()
        assert "<td>≤100%</td>" in shown._repr_html_()
    assert "block size assumed" in repr(guessed.kernels[0])
    assert "≤100%" in str(guessed)
    assert "assumed" not in repr(known.kernels[0]) + known._repr_html_()


def test_a_hostile_name_stays_text(fixtures: Path) -> None:
    cubin = (fixtures / "nvidia" / "small_12.8_sm_86.cubin").read_bytes()
    report = warpfit.report(cubin.replace(b"small", b"<b>\x1b\xff"))
    assert (
        report.kernels[0].name
        == "<b>\x1b\\xff"
        == json.loads(report.to_text("json"))["kernels"][0]["name"]
    )
    for shown in report, report.kernels[0]:
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()
        assert "\x1b" not in f"{shown}{shown!r}"


def test_the_nearest_config_is_used(
    demo: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "warpfit.toml").write_text('[[rule]]\nkernel = "saxpy"\nblock = 96\n')
    monkeypatch.chdir(tmp_path)
    assert warpfit.report(demo, kernel="saxpy").kernels[0].block_size == 96
    assert warpfit.report(demo, kernel="saxpy", config=False).kernels[0].block_size != 96


def test_fits(command: Warpfit, demo: Path) -> None:
    result = warpfit.fits(demo, gpu="t4,a100")
    assert [gpu.code for gpu in result.gpus] == ["missing", "native"]
    assert not result
    assert warpfit.fits(demo, gpu="a100")
    assert result.to_dict() == command.json("fits", demo, "--gpu=t4,a100", status=1)
    assert "<td>missing</td>" in result._repr_html_()


def test_diff(command: Warpfit, demo: Path, tmp_path: Path) -> None:
    old, new = demo.with_suffix(".fatbin.txt"), tmp_path / "new.log"
    new.write_text(old.read_text().replace("Used 122 registers", "Used 129 registers"))
    result = warpfit.diff(old, new, block=256)
    (change,) = result.to_records()
    assert (change.status, change.arch, change.effect) == ("changed", "sm_80", "regressed")
    assert "122 → 129 registers" in change.message
    assert result.to_dict() == command.json("diff", old, new, "--block=256")
    assert warpfit.diff(demo, demo.read_bytes()).to_records() == []
    with pytest.raises(warpfit.Error, match="<bytes>"):
        warpfit.diff(demo, b"")


def test_check(command: Warpfit, demo: Path) -> None:
    result = warpfit.check(demo, max_registers=100)
    assert not result
    assert [(item.code, item.actual) for item in result.violations] == [("max_registers", 122)]
    assert result.to_dict() == command.json("check", demo, "--max-registers=100", status=1)
    assert warpfit.check(demo, max_registers=122)
    with pytest.raises(warpfit.Error, match="--min-occupancy"):
        warpfit.check(demo, min_occupancy=50)
    with pytest.raises(warpfit.Error, match="baseline"):
        warpfit.check(demo)


def test_check_against_a_baseline(demo: Path, tmp_path: Path) -> None:
    baseline = tmp_path / "baseline.json"
    warpfit.check(demo, baseline=baseline, update_baseline=True)
    assert warpfit.check(demo, baseline=baseline)

    saved = json.loads(baseline.read_text())
    for kernel in saved["kernels"]:
        kernel["stack_bytes"] = 0
    result = warpfit.check(demo, baseline=json.dumps(saved).encode())
    assert {item.code for item in result.violations} == {"stack_gained"}


def test_a_list_of_patterns_matches_any(demo: Path) -> None:
    found = warpfit.report(demo, gpu="h100", kernel=["saxpy", "row_sum"]).kernels
    assert sorted(kernel.demangled.split("(")[0] for kernel in found) == ["row_sum", "saxpy"]


def test_a_data_frame_holds_each_kernels_record(demo: Path) -> None:
    report = warpfit.report(demo, gpu=["a100", "h100"])
    del report.kernels[::3]
    frame = report.to_pandas().astype(object)
    assert frame.where(frame.notna(), None).to_dict("records") == report.to_records()


def test_values_as_pandas_holds_them(demo: Path) -> None:
    found = warpfit.report(demo, block=np.float64(128), shallow=np.True_).kernels
    assert {kernel.block_size for kernel in found} == {128}


def test_a_missing_baseline_is_a_missing_file(demo: Path, tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="update-baseline"):
        warpfit.check(demo, baseline=tmp_path / "baseline.json")


def test_ctrl_c_stops_a_scan(fixtures: Path, tmp_path: Path) -> None:
    """Each input is a compile, and the stand-in compiler interrupts Python and counts its runs."""
    runs = tmp_path / "runs"
    ptxas = tmp_path / "ptxas"
    ptxas.write_text(f"#!/bin/sh\necho >>{runs}\nkill -INT {os.getpid()}\nsleep 0.2\nexit 1\n")
    ptxas.chmod(0o755)
    inputs = [(fixtures / "shipped/core.ptx").read_bytes()] * 20
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            warpfit.report(inputs, gpu="h100", ptxas=ptxas, jobs=1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(runs.read_text()) < len(inputs)


def test_causes_are_found_when_they_are_asked_for(command, fixtures, require_tool, tmp_path):
    cubin, nvdisasm = (
        Path(shutil.copy(fixtures / "source/peak.cubin", tmp_path)),
        require_tool("nvdisasm"),
    )
    (printed,) = command.json("explain", cubin, "--nvdisasm", nvdisasm)["kernels"]
    for source in (cubin, cubin.read_bytes()):
        (kernel,) = warpfit.report(source, nvdisasm=nvdisasm).kernels
        assert kernel.register_peak == printed["register_peak"]
        assert (
            kernel.on(block=64).register_peak.holders[0].line
            == printed["register_peak"]["holders"][0]["line"]
        )
        assert [variable.name for variable in kernel.shared_variables] == ["sums", "flag"]
    with pytest.warns(UserWarning, match="nvdisasm"):
        assert warpfit.report(cubin, nvdisasm=shutil.which("true")).kernels[0].register_peak is None
    (kernel,) = warpfit.report(cubin, nvdisasm=nvdisasm).kernels
    cubin.write_bytes(b"changed")
    assert kernel.register_peak is None


def test_records_share_nothing_that_can_be_changed(demo: Path) -> None:
    report = warpfit.report(demo, demo.read_bytes(), block=1024)
    expected = json.loads(report.to_text("json"))["kernels"]
    assert any(kernel["problems"] for kernel in expected)
    for record, kernel in zip(report.to_records(), expected, strict=True):
        assert list(record.items()) == list(kernel.items())
        for part in (*record.problems, record.problems, record.limits, record.limiters, record):
            part.clear()


@pytest.mark.parametrize(
    ("made", "asked"),
    [
        ({}, {}),
        ({"block": 256}, {}),
        ({"block": 128, "dynamic_shared": "8K", "carveout": 25}, {"block": 64}),
        ({"gpu": "h100"}, {"gpu": "h100"}),
        ({"top": 1}, {}),
    ],
)
@pytest.mark.filterwarnings("ignore::warpfit.IncompleteWarning")
def test_a_report_compares_as_its_json_does(fixtures, made, asked):
    reports = [
        warpfit.report(fixtures / f"gate/{side}.cubin", fixtures / "nvidia/demo.fatbin", **made)
        for side in ("old", "new")
    ]

    def answers(old, new):
        try:
            results = warpfit.diff(old, new, **asked), warpfit.check(new, baseline=old, **asked)
            text = "".join(result.to_text("json") for result in results)
        except warpfit.Error as error:
            text = str(error)
        return text.replace("<bytes>", "<report>")

    assert answers(*reports) == answers(*(report.to_text("json").encode() for report in reports))
