"""`calc`, and the ways of naming a GPU."""

from __future__ import annotations

import csv
import io
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import warpfit
from common.command import Warpfit


def flags(options: dict[str, Any]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]


def test_registers_limit_an_h100() -> None:
    # 72 registers for 256 threads are 18,432 of 65,536.
    plan = warpfit.calc("h100", registers=72, shared=16384, block=256)
    assert (plan.blocks_per_sm, plan.warps_per_sm, plan.occupancy) == (3, 24, 0.375)
    assert plan.limiters == ["registers"]
    assert plan.limits.warps == plan.limits["warps"] == 8


def test_a_failed_launch_is_an_answer() -> None:
    plan = warpfit.calc("rtx4090", registers=162, block=512)
    assert (plan.launchable, plan.blocks_per_sm) == (False, 0)
    assert plan.problems[0].error == "cudaErrorLaunchOutOfResources"
    assert not warpfit.calc("h100", shared=10**30, block=2**70).launchable


@pytest.mark.parametrize(
    ("gpu", "options"),
    [
        ("h100", {}),
        ("h100", {"registers": 72, "shared": "16K", "block": "16x16", "grid": 400}),
        ("h100", {"block": 128, "cluster": 16, "non_portable_cluster": True, "elements": 10**6}),
        ("a100", {"dynamic_shared": 65536, "no_opt_in": True, "blocks_per_sm": 2}),
        ("sm_86", {"carveout": 50, "dynamic_shared_per_thread": 64, "max_block": 512, "sms": 8}),
        ("t4", {"cache_config": "l1", "barriers": 4, "launch_bound": 256, "cooperative": True}),
        ("mid-range", {"block": 96, "memory_intensity": 0.8, "peak_bandwidth": 500}),
        ("a100", {"registers": 48, "block": 256, "beside": "block=256,registers=128"}),
        ("mi300x", {"vgprs": 98, "agprs": 16, "sgprs": 40, "block": 256}),
        ("gfx1100", {"registers": 96, "wave_size": 64, "cu_mode": True}),
    ],
)
def test_keywords_mirror_flags_and_attributes_mirror_json(
    command: Warpfit, gpu: str, options: dict[str, Any]
) -> None:
    expected = command.json("calc", "--gpu", gpu, *flags(options), status=None)
    del expected["schema"]
    plan = warpfit.calc(gpu, **options)
    assert {name: getattr(plan, name) for name in expected} == expected
    assert plan.to_dict() == expected


@pytest.mark.parametrize(
    ("gpu", "options"),
    [
        ("h10", {}),
        ("12", {}),
        ("h100", {"block": -1}),
        ("h100", {"registers": -1}),
        ("h100", {"registers": 7.5}),
        ("h100", {"shared": "lots"}),
        ("h100", {"vgprs": 8}),
        ("mi300x", {"carveout": 50}),
        ("h100", {"grid": 4, "elements": 4}),
        ("sm_90", {"memory_intensity": 0.5}),
    ],
)
def test_errors_are_the_commands(command: Warpfit, gpu: str, options: dict[str, Any]) -> None:
    printed = command("calc", "--gpu", gpu, *flags(options), status=2).stderr
    with pytest.raises(warpfit.Error) as raised:
        warpfit.calc(gpu, **options)
    assert isinstance(raised.value, ValueError)
    assert printed.strip().endswith(f": {raised.value}")


@pytest.mark.parametrize(
    "options",
    [{"regs": 8}, {"registers": True}, {"block": {}}, {"cooperative": "no"}, {"block": [[1]]}],
)
def test_a_wrong_keyword_or_type_is_named(options: dict[str, Any]) -> None:
    with pytest.raises(TypeError, match=next(iter(options))):
        warpfit.calc("h100", **options)


def test_values_as_python_has_them() -> None:
    plan = warpfit.calc(90, registers=np.int64(72), block=(16, 8, 2), shared=None)
    assert (plan.block_size, plan.blocks_per_sm) == (256, 3)


def test_dynamic_shared_may_be_a_function() -> None:
    # With the 1 KiB reserve, 256 threads take 33 KiB of an sm_86's 100.
    plan = warpfit.calc("sm_86", block=256, dynamic_shared=lambda threads: 128 * threads)
    assert (plan.dynamic_shared_bytes, plan.blocks_per_sm) == (32768, 3)
    linear = warpfit.calc("sm_86", block=256, dynamic_shared_per_thread=128)
    assert plan.best_block_sizes == linear.best_block_sizes


def test_the_function_is_not_called_after_calc_returns() -> None:
    calls: list[int] = []

    def shared(threads: int) -> int:
        calls.append(threads)
        return 64 * threads

    plan = warpfit.calc("h100", dynamic_shared=shared)
    made = len(calls)
    assert plan.to_dict().charts
    assert len(calls) == made == len(set(calls))


def test_the_functions_faults_reach_the_caller() -> None:
    with pytest.raises(ZeroDivisionError):
        warpfit.calc("h100", dynamic_shared=lambda threads: threads // 0)
    with pytest.raises(warpfit.Error, match="negative"):
        warpfit.calc("h100", dynamic_shared=lambda threads: -threads)


def test_it_prints_as_the_command_does(command: Warpfit) -> None:
    plan = warpfit.calc("h100", registers=72, block=256)
    assert f"{plan}\n" == command("calc", "--gpu=h100", "--registers=72", "--block=256").stdout
    assert "blocks_per_sm=3" in repr(plan)
    # No dynamic shared memory was given, so the command's tables mark it as a best case too.
    assert "≤37.5%" in command("calc", "--gpu=h100,a100", "--registers=72", "--block=256").stdout
    assert "<th>occupancy</th><td>≤37.5%</td>" in plan._repr_html_()
    assert next(csv.DictReader(io.StringIO(plan.to_text("csv"))))["blocks_per_sm"] == "3"
    with pytest.raises(warpfit.Error, match="json"):
        plan.to_text("jsno")


def torch_properties(name: str, major: int, minor: int, sms: int, target: str = "") -> Any:
    """The attributes of `torch.cuda.get_device_properties()`, which needs a GPU."""
    return SimpleNamespace(
        name=name, major=major, minor=minor, multi_processor_count=sms, gcnArchName=target or name
    )


def test_torch_properties_of_an_nvidia_gpu() -> None:
    properties = torch_properties("NVIDIA H100 PCIe", 9, 0, 114)
    plan = warpfit.calc(properties, registers=72, block=256)
    assert (plan.gpu, plan.gpu_arch, plan.sm_count) == ("NVIDIA H100 PCIe", "sm_90", 114)
    assert plan.max_cooperative_grid == 3 * 114


def test_torch_properties_of_an_amd_gpu() -> None:
    # The MI250X calls itself 9.0, and is no H100.
    properties = torch_properties("AMD Instinct MI250X", 9, 0, 110, "gfx90a:sramecc+:xnack-")
    gpu = warpfit.find_gpu(properties)
    assert (gpu.vendor, gpu.sm_count, gpu.limits.wave_size) == ("amd", 110, 64)


def test_torch_properties_of_an_unknown_architecture() -> None:
    with pytest.raises(warpfit.Error, match=r"19\.5"):
        warpfit.calc(torch_properties("Future", 19, 5, 100))


def test_a_device_file_is_read_each_time(tmp_path: Path) -> None:
    file = tmp_path / "card.toml"
    for name, sms in ("t4", 40), ("a100", 108):
        file.write_text(warpfit.find_gpu(name).to_toml())
        assert warpfit.calc(file).sm_count == sms


def test_gpus_mirror_the_command(command: Warpfit) -> None:
    gpus = warpfit.gpus()
    assert gpus.to_records() == command.json("gpus")["gpus"]
    assert [gpu.sm_count for gpu in warpfit.gpus("t4", "RTX 4090")] == [40, 128]
    assert "RTX 4090" in str(gpus)
    assert gpus._repr_html_().count("<tr>") == len(gpus) + 1


def test_a_comma_that_could_be_thousands():
    with pytest.warns(UserWarning, match="write 1536"):
        assert warpfit.calc("h100", block=256, grid="1,536").grid_size == 536


def test_beside_takes_a_dict() -> None:
    other: dict[str, Any] = {"block": (16, 16), "registers": 128, "dynamic_shared": "48K"}
    assert warpfit.calc("a100", registers=48, block=256, beside=other).blocks_per_sm == 2
