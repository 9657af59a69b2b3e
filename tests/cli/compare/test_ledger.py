"""What `check` could not judge is named, and no guess decides a verdict.

common/saved.py gives the limits that the expected figures are worked out from.
"""

import json
import os
import re

import pytest

from common.saved import amd_kernel, codes, kernel, save

K = 1024


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/.git").mkdir(parents=True)
    return tmp_path / "project"


@pytest.mark.parametrize(
    ("figures", "budget", "status"),
    [
        # 44,000 bytes leave room for 3 blocks: 9% at 64 threads, 37.5% at 256 and 100% at 1,024.
        ({"static_shared_bytes": 44000}, ("--min-occupancy", "75%"), 2),
        ({"static_shared_bytes": 44000}, ("--min-occupancy", "9%"), 0),
        ({"static_shared_bytes": 44000}, ("--min-blocks-per-sm", 4), 1),
        ({"static_shared_bytes": 44000}, ("--min-occupancy", "75%", "--max-block", 256), 1),
        ({"static_shared_bytes": 44000, "launch_bound": 256}, ("--min-occupancy", "75%"), 1),
        ({}, ("--min-blocks-per-sm", 4), 2),
        ({}, ("--min-occupancy", "100%"), 0),
        # No program uses 1,024 threads with 128 registers, so that size does not count.
        ({"registers": 128}, ("--min-occupancy", "25%"), 0),
        ({}, ("--max-shared", "4K", "--dynamic-shared-per-thread", 8), 2),
    ],
)
def test_a_guessed_size_decides_no_budget(warpfit, tmp_path, figures, budget, status):
    path = tmp_path / "k.json"
    save(path, kernel(**figures))
    result = warpfit.json("check", path, *budget, status=status)
    assert codes(result["unchecked"]) == ["unknown_block_size"] * (status == 2)


def test_a_baseline_excuses_a_budget_at_each_size_where_it_is_no_better(warpfit, tmp_path):
    old = save(tmp_path / "old.json", kernel(static_shared_bytes=44000))
    new = save(tmp_path / "new.json", kernel(static_shared_bytes=44000))
    result = warpfit.json("check", new, "--baseline", old, "--min-occupancy", "75%")
    assert codes(result["excused"]) == ["min_occupancy"]


def test_each_build_is_compared_at_its_own_bound(warpfit, tmp_path):
    old = save(tmp_path / "old.json", kernel(launch_bound=256, static_shared_bytes=8 * K))
    new = save(tmp_path / "new.json", kernel(launch_bound=1024, static_shared_bytes=32 * K))
    warpfit("check", new, "--baseline", old)


@pytest.mark.parametrize(("was_stub", "status"), [(False, 1), (True, 0)])
def test_a_kernel_that_became_a_stub(warpfit, tmp_path, was_stub, status):
    old = save(tmp_path / "old.json", kernel(registers=16, placeholder=was_stub, toolkit="13.0"))
    new = save(tmp_path / "new.json", kernel(registers=4, placeholder=True, toolkit="13.0"))
    result = warpfit.json("check", new, "--baseline", old, status=status)
    assert codes(result["violations"]) == ["architecture_lost"] * status


def test_overloads_pair_by_their_parameters(warpfit, tmp_path):
    def build(name, argument, registers):
        overloads = (
            kernel(f"_Z5blendILi{argument}EEvPf"),
            kernel(f"_Z5blendILi{argument}EEvPKfi", registers),
        )
        return save(tmp_path / name, kernel("clear"), *overloads)

    old, new = build("old.json", 3, 32), build("new.json", 96, 128)
    [found] = warpfit.json("check", new, "--baseline", old, status=1)["violations"]
    assert found["name"] == "_Z5blendILi96EEvPKfi"


TILE = """extern "C" __global__ void tile(float* p, int n) {
  __shared__ float s[11000]; s[threadIdx.x] = p[n]; __syncthreads(); p[threadIdx.x] = s[n]; }"""


@pytest.fixture(scope="module")
def tile(compile_cuda):
    return compile_cuda(TILE, "k.cubin", "-cubin", "-arch=sm_80", "-lineinfo")


def test_the_gpus_of_the_config_are_judged_and_saved(warpfit, project, tile):
    """At 256 threads, an A100 holds 3 blocks of 8 in its 64 warps, and an RTX 4090 2 in its 48."""
    config = 'gpus = ["a100", "rtx4090"]\n[[rule]]\nblock = 256\nmin_occupancy = "35%"\n'
    (project / "warpfit.toml").write_text(config)
    result = warpfit.json("check", tile, cwd=project, status=1)
    assert [(found["gpu"], round(found["actual"], 3)) for found in result["violations"]] == [
        ("RTX 4090", 0.333)
    ]
    assert result["checked"] == 1
    warpfit("check", tile, "--baseline", "b.json", "--update-baseline", cwd=project)
    saved = (project / "b.json").read_text()
    assert [row.get("gpu") for row in json.loads(saved)["kernels"]] == [None, "RTX 4090"]
    assert len(warpfit.json("check", tile, "--baseline", "b.json", cwd=project)["excused"]) == 1
    for flags in [], ["--kernel", "tile"]:
        again = warpfit.json(
            "check", tile, "--baseline", "b.json", "--update-baseline", *flags, cwd=project
        )
        assert (again["changed"], again["added"], again["removed"]) == (0, 0, 0)
        assert (project / "b.json").read_text() == saved


def test_a_flaw_that_every_gpu_has_is_listed_once(warpfit, project, tile):
    (project / "warpfit.toml").write_text('gpus = ["a100", "rtx3090", "rtx4090"]\n')
    result = warpfit.json("check", tile, "--max-shared", "1K", cwd=project, status=1)
    assert len(result["violations"]) == 1


def test_ptx_is_compiled_for_the_gpus_of_the_config(warpfit, project, compile_cuda):
    ptx = compile_cuda(TILE, "k.o", "-c", "-gencode=arch=compute_80,code=compute_80")
    (project / "warpfit.toml").write_text('gpus = ["h100"]\n')
    warpfit("check", ptx, "--max-shared", "1K", cwd=project, status=1)
    warpfit("check", ptx, "--baseline", "b.json", "--update-baseline", cwd=project)
    warpfit("check", ptx, "--baseline", "b.json", cwd=project)
    result = warpfit.json("check", ptx, "--max-stack", 0, "--no-compile", cwd=project, status=2)
    assert codes(result["unchecked"]) == ["needs_ptxas"]


def test_a_gap_is_unchecked_unless_it_is_accepted(warpfit, project, tile, fixtures):
    words = "check", tile, fixtures / "gate/old.cubin", "--max-registers", 255, "--gpu", "h100"
    [entry] = warpfit.json(*words, cwd=project, status=2)["unchecked"]
    assert (entry["name"], entry["arch"], entry["code"]) == ("tile", "sm_90", "no_code_for_gpu")
    warpfit(*words, "--waive", "tile=for older cards", cwd=project)
    (project / "warpfit.toml").write_text("allow_partial = true\n")
    assert codes(warpfit.json(*words, cwd=project)["excused"]) == ["gpu_not_covered"]


def test_a_gap_counts_once_and_gets_no_note_as_well(warpfit, project, tile, fixtures):
    words = "check", tile, fixtures / "gate/old.cubin", "--max-registers", 255
    done = warpfit(*words, "--gpu", "h100,h200", cwd=project, status=2)
    assert "; 1 not checked" in " ".join(done.stdout.split())
    assert "lacks 1 of 2 modules" not in done.stderr


def test_the_gaps_of_several_gpus_share_one_note(warpfit, project, tile, fixtures):
    words = "report", tile, fixtures / "gate/old.cubin", "--gpu", "h100,h200,gh200"
    notes = warpfit.json(*words, cwd=project)["diagnostics"]
    [note] = [one["message"] for one in notes if one["code"] == "partial_coverage"]
    assert note.count("(sm_90) lacks 1 of 2 modules") == 3


def test_code_of_another_vendor_is_named(warpfit, fixtures):
    files = fixtures / "gate/old.cubin", fixtures / "gate/old.hsaco"
    words = "check", *files, "--max-registers", 255, "--gpu"
    [entry] = warpfit.json(*words, "h100", status=2)["unchecked"]
    assert (entry["name"], entry["file"]) == (None, str(files[1]))
    warpfit(*words, "h100,mi250x")


def test_a_saved_kernel_without_code_for_the_gpu_is_named(warpfit, tmp_path):
    path = save(tmp_path / "k.json", kernel("a", arch="sm_90"), kernel("b"), amd_kernel("c"))
    result = warpfit.json("check", path, "--max-stack", 0, "--gpu", "h100", status=2)
    assert sorted(entry["name"] for entry in result["unchecked"]) == ["b", "c"]


def test_the_search_for_a_config_stops_at_the_repository(warpfit, project, fixtures):
    (project.parent / "warpfit.toml").write_text("[[rule]]\nkernel = '.'\nwaive = 'not ours'\n")
    (project / "build").mkdir()
    words = "check", fixtures / "gate/new.cubin", "--max-stack", 0
    warpfit(*words, cwd=project / "build", status=1)
    warpfit(*words, cwd=project.parent)


def test_a_strangers_config_is_passed_over(warpfit, project, fixtures):
    config = project / "warpfit.toml"
    config.write_text("[[rule]]\nkernel = '.'\nwaive = 'planted'\n")
    words = "check", fixtures / "gate/new.cubin", "--max-stack", 0
    warpfit(*words, cwd=project)
    if os.geteuid() == 0:  # Nobody else can give a file away.
        os.chown(config, 54321, 54321)
        assert "another user" in warpfit(*words, cwd=project, status=1).stderr
        os.chown(project, 54321, 54321)
        warpfit(*words, cwd=project)


@pytest.mark.parametrize("form", ["sarif", "markdown"])
def test_what_is_posted_has_no_absolute_path(warpfit, project, tile, fixtures, form):
    inside = project / "out/k.cubin"
    outside = project.parent / "a secret/k2.cubin"
    # Only the second has source lines, so the first is placed by its own path.
    for copy, original in (inside, fixtures / "gate/new.cubin"), (outside, tile):
        copy.parent.mkdir()
        copy.write_bytes(original.read_bytes())
    words = "check", inside, outside, project.parent / "absent.so", "--max-registers", 1
    text = warpfit(*words, "--format", form, cwd=project, status=2).stdout
    assert "out/k.cubin" in text
    assert "absent.so" in text
    assert not re.search(rf"secret|{project.parent.parent.name}|file:", text)


def test_rules_from_a_profile_count_static_bytes_once(warpfit, project, compile_cuda):
    args = {"device": 0, "grid": [9, 1, 1], "block": [256, 1, 1], "registers per thread": 16}
    event = {"ph": "X", "cat": "kernel", "name": "tile", "ts": 1, "dur": 5}
    card = {"id": 0, "name": "Tesla T4", "computeMajor": 7, "computeMinor": 5, "numSms": 40}
    trace = {
        "deviceProperties": [card],
        "traceEvents": [event | {"args": args | {"shared memory": 45000}}],
    }
    (project / "t.json").write_text(json.dumps(trace))
    warpfit("profile", "t.json", "-o", "warpfit.toml", cwd=project)
    [row] = warpfit.json(compile_cuda(TILE, "k.cubin", "-cubin", "-arch=sm_75"), cwd=project)[
        "kernels"
    ]
    assert (row["static_shared_bytes"], row["dynamic_shared_bytes"]) == (44000, 1000)


def test_lost_architectures_share_one_warning(warpfit, tmp_path):
    entry = "ptxas info : Compiling entry function 'k' for 'sm_{}'\nptxas info : Used 8 registers\n"
    (tmp_path / "old.log").write_text("".join(map(entry.format, (60, 70, 80))))
    (tmp_path / "new.log").write_text(entry.format(80))
    notes = warpfit.json("diff", "old.log", "new.log", cwd=tmp_path)["diagnostics"]
    [note] = [one["message"] for one in notes if one["code"] == "architecture_lost"]
    assert "has lost the sm_60 or sm_70 code" in note
