"""Every command on AMD code. Expected figures are clang's, or follow from the rules by hand."""

import re
import shutil
from pathlib import Path
from typing import Any

import pytest

from common.command import Warpfit

NVIDIA_WORDS = re.compile(r"\b(warps?|SMs?|shared memory|cuda\w*|blocks?(?! *[-=_(])|carveout)\b")


@pytest.fixture
def amd(fixtures: Path) -> Path:
    return fixtures / "amd"


def kernels(warpfit: Warpfit, *arguments: object) -> dict[str, Any]:
    return {kernel["name"]: kernel for kernel in warpfit.json("report", *arguments)["kernels"]}


def coverage(warpfit: Warpfit, path: Path, gpu: str, status: int) -> tuple[str, list[str]]:
    (fit,) = warpfit.json("fits", path, "--gpu", gpu, status=status)["gpus"]
    return fit["code"], fit["loads"]


def test_report_gives_the_figure_that_clang_printed(warpfit: Warpfit, amd: Path) -> None:
    log = (amd / "traps_gfx942.log").read_text()
    printed = dict(re.findall(r"Function Name: (\w+).*?waves/SIMD\]: (\w+)", log, re.DOTALL))
    found = kernels(warpfit, amd / "traps_gfx942.hsaco")
    for name in ("whole_groups", "padded", "accumulators", "scalars", "granule", "spills"):
        assert found[name]["compiler_waves_per_simd"] == int(printed[name]), name


def test_resident_workgroups_in_each_trap(warpfit: Warpfit, amd: Path) -> None:
    found = kernels(warpfit, amd / "traps_gfx942.hsaco")
    whole, padded = found["whole_groups"], found["padded"]
    assert (whole["block_size"], whole["blocks_per_sm"], whole["warps_per_sm"]) == (512, 1, 2 * 4)
    assert whole["compiler_waves_per_simd"] == 3
    assert (padded["registers"], padded["allocated_registers"]) == (2, 176)
    assert padded["warps_per_sm"] == 2 * 4
    assert (found["accumulators"]["registers"], found["accumulators"]["agprs"]) == (104, 32)
    assert found["scalars"]["blocks_per_sm"] == 28
    assert found["scalars"]["limiters"] == ["scalar_registers"]
    assert found["granule"]["blocks_per_sm"] == 65536 // 6656
    assert found["spills"]["vgpr_spills"] > 0
    assert found["dynamic_lds"]["block_size_source"] == "best"


def test_cu_mode_and_wave64_come_from_the_file(warpfit: Warpfit, amd: Path) -> None:
    kernel = kernels(warpfit, amd / "cu_wave64_v4.hsaco")["second"]
    # 100 VGPRs take 104 of 512, so each of two SIMDs holds 4 waves, and a workgroup has 2.
    assert (kernel["wave_size"], kernel["max_warps_per_sm"], kernel["blocks_per_sm"]) == (64, 32, 4)


def test_an_unknown_target_has_resources_and_no_occupancy(warpfit: Warpfit, amd: Path) -> None:
    kernel = kernels(warpfit, amd / "unknown_target.hsaco")["second"]
    assert (kernel["arch"], kernel["registers"], kernel["occupancy"]) == ("gfx1310", 100, None)


def test_triton_metadata_gives_the_launch(warpfit: Warpfit, amd: Path) -> None:
    kernel = kernels(warpfit, amd / "triton")["matmul_kernel"]
    assert (kernel["block_size"], kernel["block_size_source"]) == (4 * 64, "metadata")
    assert (kernel["dynamic_shared_bytes"], kernel["blocks_per_sm"]) == (24576, 2)


def test_a_log_is_planned_for_the_gpu_that_is_given(warpfit: Warpfit, amd: Path) -> None:
    log = amd / "traps_gfx942.log"
    assert kernels(warpfit, log)["accumulators"]["occupancy"] is None
    # Unified: 512 / 104. Separate: 256 / 72.
    for gpu, waves in (("mi300x", 4), ("mi100", 3)):
        found = kernels(warpfit, log, "--gpu", gpu, "--block", 256)
        assert found["accumulators"]["compiler_waves_per_simd"] == waves
        assert found["indirect"]["occupancy"] is None


def test_generic_code_gets_the_limits_of_the_gpu(warpfit: Warpfit, amd: Path) -> None:
    # 160 VGPRs: 1,536 / 168 is 9 waves per SIMD, and 1,024 / 160 is 6. A workgroup has 16.
    for gpu, workgroups in (("RX 7900 XTX", 2), ("RX 7600", 1)):
        kernel = kernels(warpfit, amd / "demo.hipfb", "--gpu", gpu)["attention"]
        assert (kernel["arch"], kernel["blocks_per_sm"]) == ("gfx11-generic", workgroups)


def test_a_folder_with_both_vendors_gives_one_report(
    warpfit: Warpfit, fixtures: Path, tmp_path: Path
) -> None:
    shutil.copy(fixtures / "amd/traps_gfx942.hsaco", tmp_path)
    shutil.copy(fixtures / "nvidia/small_13_sm_90a.cubin", tmp_path)
    found = warpfit.json("report", tmp_path)["kernels"]
    assert {kernel["arch"] for kernel in found} == {"gfx942", "sm_90a"}
    assert all(kernel["occupancy"] > 0 for kernel in found)
    table = warpfit("report", tmp_path).stdout
    assert "gfx942" in table
    assert "sm_90a" in table


def test_calc_adds_agprs_as_the_target_does(warpfit: Warpfit) -> None:
    for gpu, registers in (("mi300x", 104), ("mi100", 72)):
        plan = warpfit.json("calc", "--gpu", gpu, "--vgprs", 70, "--agprs", 32, "--block", 256)
        assert plan["allocated_registers"] == registers


def test_calc_gives_a_verdict_and_the_sizes_that_launch(warpfit: Warpfit) -> None:
    plan = warpfit.json("calc", "--gpu", "gfx942", "--vgprs", 160, "--block", 1024, status=1)
    assert (plan["launchable"], plan["blocks_per_sm"]) == (False, 0)
    # 12 waves fit, and a size of 1,024 needs 4 waves on each SIMD: 128 VGPRs.
    assert (plan["max_block_size"], plan["best_block_size"]) == (768, 768)
    assert "768" in plan["problems"][0]["fix"]
    assert "128" in plan["problems"][0]["fix"]
    warpfit("calc", "--gpu", "mi300x", "--dynamic-shared", "65K", status=1)
    warpfit("calc", "--gpu", "mi355x", "--dynamic-shared", "65K")


def test_a_grid_fills_wgps_or_cus(warpfit: Warpfit) -> None:
    arguments = ("calc", "--gpu", "AMD Radeon RX 7900 XTX", "--vgprs", 24, "--block", 1024)
    wgp, cu = warpfit.json(*arguments), warpfit.json(*arguments, "--cu-mode")
    assert (wgp["blocks_per_sm"], cu["blocks_per_sm"]) == (2, 1)
    assert wgp["min_grid_size"] == cu["min_grid_size"] == 96
    assert wgp["max_cooperative_grid"] == cu["max_cooperative_grid"] == 96


def test_a_budget_counts_waves_per_simd_in_its_launch_bounds(warpfit: Warpfit) -> None:
    arguments = ("calc", "--gpu", "mi300x", "--vgprs", 160, "--block", 512, "--blocks-per-sm", 2)
    assert warpfit.json(*arguments)["budget"]["registers"] == 128
    assert "__launch_bounds__(512, 4)" in warpfit(*arguments).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "--gpu mi300x --vgprs 136 --shared 16K --block 256 --grid 1000",
        "--gpu mi300x --vgprs 160 --shared 80K --block 1024",
        "--gpu gfx1100 --vgprs 100 --block 100",
    ],
)
def test_tables_use_amds_words(warpfit: Warpfit, arguments: str) -> None:
    text = warpfit("calc", *arguments.split(), status=None).stdout
    assert "VGPR" in text
    assert not NVIDIA_WORDS.findall(re.sub(r"--[\w-]+", "", text))


@pytest.mark.parametrize(
    ("gpu", "flags"),
    [
        ("mi300x", "--carveout 50"),
        ("mi300x", "--cache-config shared"),
        ("mi300x", "--no-opt-in"),
        ("mi300x", "--cluster 2"),
        ("mi300x", "--barriers 2"),
        ("mi300x", "--wave-size 32"),
        ("gfx1250", "--wave-size 64"),
        ("gfx1100", "--agprs 8"),
        ("h100", "--vgprs 64"),
        ("h100", "--agprs 8"),
        ("h100", "--sgprs 64"),
        ("h100", "--wave-size 64"),
        ("h100", "--cu-mode"),
    ],
)
def test_a_flag_that_the_gpu_lacks_is_refused(warpfit: Warpfit, gpu: str, flags: str) -> None:
    assert flags.split()[0] in warpfit("calc", "--gpu", gpu, *flags.split(), status=2).stderr


def test_fits_follows_generic_targets_and_features(warpfit: Warpfit, amd: Path) -> None:
    bundle, single = amd / "demo.hipfb", amd / "traps_gfx908_v5.hsaco"
    assert coverage(warpfit, bundle, "RX 7900 XTX", 0) == ("native", ["gfx11-generic"])
    assert coverage(warpfit, bundle, "mi250x", 0) == ("native", ["gfx90a:xnack-"])
    assert coverage(warpfit, bundle, "gfx90a:xnack+", 0) == ("native", ["gfx90a:xnack+"])
    assert coverage(warpfit, bundle, "RX 9070", 1) == ("missing", [])
    assert coverage(warpfit, single, "mi100", 0)[0] == "native"
    assert coverage(warpfit, single, "gfx908:sramecc-", 1)[0] == "missing"
    assert coverage(warpfit, amd / "libdemo.so", "mi300x", 0)[0] == "native"
    assert coverage(warpfit, amd / "libdemo.so", "mi210", 0)[0] == "partial"


def test_check_holds_amd_kernels_to_budgets(warpfit: Warpfit, amd: Path) -> None:
    def offenders(*budget: object) -> set[str]:
        result = warpfit.json("check", amd / "traps_gfx942.hsaco", *budget, status=1)
        return {violation["name"] for violation in result["violations"]}

    assert offenders("--max-registers", 100) == {"whole_groups", "accumulators"}
    assert offenders("--max-spills", 0) == {"spills"}
    assert offenders("--min-occupancy", "26%") == {"whole_groups", "padded"}


def test_diff_pairs_kernels_by_target(warpfit: Warpfit, amd: Path) -> None:
    result = warpfit.json("diff", amd / "demo_ccob3.hipfb", amd / "libdemo.so")
    assert [kernel["name"] for kernel in result["added"]] == ["second"]
    assert result["changed"] == result["removed"] == []


def test_explain_has_advice_and_charts(warpfit: Warpfit, amd: Path) -> None:
    arguments = ("explain", amd / "traps_gfx942.hsaco", "--kernel", "whole_groups")
    (kernel,) = warpfit.json(*arguments)["kernels"]
    assert any("128 VGPRs" in advice["message"] for advice in kernel["advice"])
    assert warpfit(*arguments, "--charts").stdout.count("Occupancy by") == 3


def test_gpus_lists_amd_products_and_marks_provisional_targets(warpfit: Warpfit) -> None:
    listing = warpfit("gpus").stdout
    assert len(set(re.findall(r"MI\d+\w*|RX \d+", listing))) >= 15
    assert "provisional" in warpfit("gpus", "gfx1250").stdout
    assert "304" in warpfit("gpus", "AMD Instinct MI300X").stdout


def test_assembly_is_read_by_its_metadata(warpfit, amd, tmp_path):
    """clang's comments in the file give the same figures."""
    text = (amd / "flip_gfx90a.s").read_text()
    flip = kernels(warpfit, amd / "flip_gfx90a.s", "--block", 256)["flip"]
    assert (flip["arch"], flip["registers"], flip["launch_bound"]) == ("gfx90a", 3, 256)
    assert (flip["static_shared_bytes"], flip["blocks_per_sm"]) == (16384, 4)
    # The descriptor's 129 VGPRs allow 3 waves on each of 4 SIMDs.
    (tmp_path / "padded").write_text(text.replace("next_free_vgpr 3", "next_free_vgpr 129"))
    assert kernels(warpfit, tmp_path / "padded", "--block", 256)["flip"]["blocks_per_sm"] == 3
    (tmp_path / "cut").write_text(text[: text.index(".vgpr_count")])
    assert "cut short" in warpfit("report", tmp_path / "cut", status=2).stderr


def test_each_module_of_bundled_assembly_keeps_its_own_figures(warpfit, amd, tmp_path):
    """`clang -S --gpu-bundle-output` writes one module after another, for each target."""
    text = (amd / "flip_gfx90a.s").read_text()
    padded = text.replace("next_free_vgpr 3", "next_free_vgpr 129").replace("gfx90a", "gfx942")
    (tmp_path / "both.s").write_text(text + padded)
    report = warpfit.json("report", tmp_path / "both.s", "--block", 256)
    blocks = {kernel["arch"]: kernel["blocks_per_sm"] for kernel in report["kernels"]}
    assert blocks == {"gfx90a": 4, "gfx942": 3}
