"""The table of kernels: its order, its folded rows, its widths and its notes."""

import re

import pytest

from common.logs import write_log

# At 256 threads on 9.0: 8, 2 and 4 blocks, and at 255 registers 1.
REGISTERS = {"light": 32, "heavy": 128, "middle": 64}
TEMPLATES = {"_Z4tileILi8EEvPf": 32, "_Z4tileILi16EEvPf": 64, "_Z4tileILi32EEvPf": 128, "alone": 40}


def rows(text):
    """The cells of a Markdown table's rows, with its titles first."""
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


def table(warpfit, *arguments):
    titles, *body = rows(warpfit(*arguments, "--format", "markdown", status=None).stdout)
    return [dict(zip(titles, row, strict=True)) for row in body]


def test_people_get_the_worst_first_and_programs_the_input_s_order(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", REGISTERS)
    order = [row["kernel"] for row in table(warpfit, log, "--block", 256)]
    assert order == ["heavy", "middle", "light"]
    assert [kernel["name"] for kernel in warpfit.json(log)["kernels"]] == list(REGISTERS)
    assert [row["kernel"] for row in table(warpfit, log, "--sort", "name")] == sorted(REGISTERS)
    assert warpfit("explain", log).stdout.startswith("heavy\n")


def test_explain_keeps_the_worst_of_many(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", {f"k{index}": 32 for index in range(20)} | {"last": 128})
    assert warpfit("explain", log).stdout.startswith("last\n")


def test_the_first_line_counts_the_failures(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", REGISTERS)
    assert "1 cannot launch" in warpfit(log, "--block", 1024).stdout.split("\n\n")[0]


def test_several_gpus_get_a_column_each(warpfit, tmp_path):
    both = write_log(tmp_path / "a.log", REGISTERS, "sm_80")
    newer = write_log(tmp_path / "b.log", {"heavy": 64, "light": 32}, "sm_90")
    flags = (both, newer, "--gpu", "sm_80,sm_86,sm_90", "--block", 256, "--dynamic-shared", 0)
    found = [[r[c] for c in ("kernel", "regs", "sm_80", "sm_90")] for r in table(warpfit, *flags)]
    assert found == [
        ["heavy", "64–128", "25% (16)", "50% (32)"],
        ["middle", "64", "50% (32)", "–"],
        ["light", "32", "100% (64)", "100% (64)"],
    ]
    (only,) = table(warpfit, *flags, "--top", 1)
    assert only["sm_90"] == "50% (32)"
    assert len(warpfit.json(*flags, "--top", 1)["kernels"]) == 1


def test_group_folds_a_template_s_instances(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", TEMPLATES)
    flags = (log, "--group", "--block", 256, "--dynamic-shared", 0)
    found = [
        [r[c] for c in ("kernel", "instances", "regs", "occupancy")] for r in table(warpfit, *flags)
    ]
    assert found == [["tile<…>", "3", "32–128", "25–100%"], ["alone", "1", "40", "75%"]]
    assert table(warpfit, *flags, "--top", 1)[0]["instances"] == "3"
    assert table(warpfit, log, "--group", "--block", 1024)[0]["occupancy"] == "1 of 3 fail"
    assert len(warpfit.json(*flags)["kernels"]) == len(TEMPLATES)


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize(
    "command",
    [
        "report nvidia/traps_13.fatbin amd/traps_gfx942.hsaco",
        "report nvidia/traps_13.fatbin --block 1024 --dynamic-shared 60K --group",
        "report nvidia/traps_13.fatbin --gpu t4,a100,a10,l4,rtx4090,h100,h200,b200,rtx5090",
        "report shipped/triton",
        "profile profiles/pytorch.json",
        "profile profiles/pytorch.json --gpu t4",
        "profile profiles/ncu.txt --gpu l4",
        "explain nvidia/demo.fatbin --gpu h100 --block 128 --dynamic-shared 64K --grid 900",
        "explain amd/traps_gfx942.hsaco",
        "calc --gpu h100 --block 256 --cluster 16",
    ],
)
def test_no_line_is_wider_than_the_terminal(warpfit, fixtures, command, width):
    done = warpfit(*command.split(), cwd=fixtures, env={"COLUMNS": str(width)}, status=None)
    assert done.stdout
    assert [line for line in done.stdout.splitlines() if len(line) > width] == []


def test_long_names_keep_what_tells_them_apart(warpfit, tmp_path):
    stem = "library_tensor_operation_half_precision"
    names = [f"{stem}_{a}_gemm_{b}_stage_{c}" for a in "ab" for b in (64, 128) for c in range(3)]
    log = write_log(tmp_path / "a.log", dict.fromkeys(names, 32))
    text = warpfit(log, env={"COLUMNS": "80"}).stdout
    labels = [line.split("  ")[0] for line in text.splitlines() if line.startswith("lib")]
    assert len(set(labels)) == len(names)
    assert "#" not in text
    for label in labels:
        assert warpfit.json(log, "--kernel", label)["kernels"], label


@pytest.mark.parametrize(
    ("expression", "count"),
    [
        ("^blur$", 0),
        ("^img::blur<float\\*>$", 1),
        ("blur<float*>", 1),
        ("^blur<int>$", 1),
        ("blur<…>", 2),
        ("^scale$", 2),
        ("scale(int)", 1),
        ("sca…(flo…", 1),
    ],
)
def test_kernel_takes_the_names_that_tables_show(warpfit, tmp_path, expression, count):
    names = ["_ZN3img4blurIPfEEvv", "_ZN3img4blurIiEEvv", "_Z5scalei", "_Z5scalef", "rescale"]
    log = write_log(tmp_path / "a.log", dict.fromkeys(names, 32))
    found = warpfit.json(log, "--kernel", expression, status=0 if count else 2)["kernels"]
    assert len(found) == count


def test_ptx_is_no_news_beside_a_cubin(warpfit, fixtures):
    path = fixtures / "nvidia/small_zstd.fatbin"
    assert "PTX" not in warpfit(path).stderr
    assert "PTX" not in warpfit(path, "--gpu", warpfit.json(path)["kernels"][0]["arch"]).stderr
    assert "PTX entry is not listed" in warpfit(path, fixtures / "shipped/core.ptx").stderr


def test_variants_are_named_only_if_they_differ(warpfit):
    """NVIDIA's data sheets give every A100 108 SMs, and the H100 PCIe 114 to the SXM's 132."""
    assert warpfit("calc", "--gpu", "a100", "--registers", 32).stderr == ""
    assert "H100 PCIe (114 SMs)" in warpfit("calc", "--gpu", "h100", "--registers", 32).stderr


@pytest.mark.parametrize(
    ("flags", "others"),
    [
        ("--gpu a100 --memory-intensity 0.5", ["A100 SXM4 80GB", "A100 PCIe 80GB"]),
        ("--gpu a100 --memory-intensity 0.5 --peak-bandwidth 1000", []),
        ("--gpu a100-40gb --memory-intensity 0.5", []),
        ("--gpu h100", ["H100 PCIe"]),
        ("--gpu h100 --sms 60", []),
        ("--gpu h100 --sms 60 --memory-intensity 0.5", ["H100 PCIe", "H100 NVL"]),
    ],
)
def test_a_variant_is_named_if_it_changes_the_answer(warpfit, flags, others):
    """NVIDIA's data sheets give both 40 GB A100s 1,555 GB/s, and the 80 GB ones more."""
    note = warpfit("calc", *flags.split()).stderr
    assert re.findall(r"(?:also be the|or|,) (\w100 [\w ]+) \(", note) == others
    assert bool(note) == bool(others)


def test_a_verdict_names_a_variant_only_with_a_grid(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", {"k": 32})
    for question in (["check", log, "--min-occupancy", "10%"], ["diff", log, log]):
        asked = [*question, "--gpu", "h100", "--block", 256]
        assert "H100 PCIe" not in warpfit(*asked).stderr
        assert "H100 PCIe" in warpfit(*asked, "--cooperative", "--grid", 1000).stderr


def test_notes_that_do_not_apply_are_not_printed(warpfit, tmp_path):
    log = write_log(tmp_path / "a.log", {"k": 128})
    text = warpfit(log, "--block", 128, "--dynamic-shared", 0).stdout
    assert not re.search("assume|unknown|≤|--block", text)
    assert "assume" not in warpfit("explain", log, "--block", 1024, status=1).stdout
    assert "carveout" not in warpfit("explain", log, "--block", 128).stdout


def test_top_does_not_hide_other_architectures(warpfit, fixtures):
    lines = warpfit(fixtures / "nvidia/demo.fatbin", "--top", 1).stdout.splitlines()
    assert lines[0].startswith("24 kernels")
    assert "built for" not in lines[0]
    assert any(line.split()[:2] == ["kernel", "arch"] for line in lines)


def test_a_lower_bound_on_spills_is_shown(warpfit, fixtures):
    flags = "report", fixtures / "source/linked.fatbin", "--kernel", "calls_once"
    (kernel,) = warpfit.json(*flags)["kernels"]
    assert f"≥{kernel['least_spill_bytes']} " in warpfit(*flags).stdout


@pytest.mark.parametrize("command", ["report", "fits"])
def test_an_opt_in_that_nothing_shows_is_named(warpfit, tmp_path, command):
    flags = command, write_log(tmp_path / "k.log", {"k": 32}), "--gpu=h100", "--dynamic-shared"
    assert "opts in" in warpfit(*flags, 49153).stdout
    assert "opts in" not in warpfit(*flags, 49152).stdout
