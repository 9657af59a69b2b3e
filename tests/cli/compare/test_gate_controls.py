"""Tolerances, waivers, added and removed kernels, and what a reviewer is told."""

import json
import re

import pytest

from common.logs import write_log
from common.saved import codes, kernel, save


@pytest.fixture
def run(warpfit, tmp_path):
    def check(old, new, *flags, config="", status=0, form=None):
        (tmp_path / "warpfit.toml").write_text(config)
        sides = save(tmp_path / "new.json", *new), "--baseline", save(tmp_path / "old.json", *old)
        words = ("check", *sides, *flags)
        if form is None:
            return warpfit.json(*words, status=status, cwd=tmp_path)
        done = warpfit(*words, "--format", form, status=status, cwd=tmp_path)
        return done.stdout + (done.stderr if form == "table" else "")

    return check


@pytest.mark.parametrize(("tolerance", "status"), [("25%", 0), ("24%", 1)])
def test_a_tolerance_at_its_edge(run, tolerance, status):
    """4 blocks become 3."""
    sides = [kernel("k", 64)], [kernel("k", 65)], "--block", 256
    result = run(*sides, "--tolerance", tolerance, status=status)
    assert "tolerance" in str(result["violations"] + result["excused"])
    for start in ("", "[[rule]]\nkernel = 'k'\n"):
        run(*sides, config=f"{start}tolerance = '{tolerance}'", status=status)


def test_a_tolerance_is_only_for_warps(run):
    run([kernel()], [kernel(stack_bytes=8)], "--tolerance", "100%", status=1)
    run([kernel("k", 64)], [kernel("k", 65)], "--tolerance", "100%", "--block", 1024, status=1)


@pytest.mark.parametrize(
    ("flags", "config"),
    [
        (("--waive", "gemm=faster, see x=1"), ""),
        ((), "[[rule]]\nkernel = 'gemm'\nwaive = 'faster, see x=1'"),
    ],
)
def test_a_waiver_is_for_its_kernel_and_shows_its_reason(run, flags, config):
    old, new = [kernel("gemm"), kernel("copy")], [kernel("gemm", 128), kernel("copy")]
    text = run(old, new, *flags, config=config, form="markdown")
    assert re.search(r"(?s)^\*\*Passed.*1 waived.*gemm.*waived: faster, see x=1", text)
    result = run(old, [new[0], kernel("copy", 128)], *flags, config=config, status=1)
    assert [found["name"] for found in result["violations"]] == ["copy"]
    run(old, old[1:], *flags, "--fail-on-removed", config=config)
    run(old[1:], old[1:], *flags, config=config, status=2)


@pytest.mark.parametrize(
    ("flags", "config", "words"),
    [
        (("--waive", "k"), "", "a kernel and a reason"),
        (("--waive", "k= "), "", "a kernel and a reason"),
        (("--waive", "k(=why"), "", "not a valid"),
        (("--tolerance", "10"), "", "10%"),
        ((), "[[rule]]\nkernel = 'k'\nwaive = true", "give the reason"),
        ((), "[[rule]]\nwaive = 'all'", "give the rule a kernel"),
        ((), "waive = 'all'", "belongs in a rule"),
    ],
)
def test_a_malformed_control(run, flags, config, words):
    assert words in run([kernel()], [kernel()], *flags, config=config, status=2, form="table")


@pytest.mark.parametrize("kind", ["added", "removed"])
def test_failing_on_added_or_removed(run, kind):
    sides = [kernel("a"), kernel("removed")], [kernel("a"), kernel("added")]
    run(*sides)
    for flags, config in (([f"--fail-on-{kind}"], ""), ([], f"fail_on_{kind} = true")):
        [found] = run(*sides, *flags, config=config, status=1)["violations"]
        assert (found["code"], found["name"]) == (f"kernel_{kind}", kind)
    run(*sides, config=f"fail_on_{kind} = true\n[[rule]]\narch = 'sm_80'\nfail_on_{kind} = false")


def test_another_toolkit_or_a_debug_build_reaches_the_comment(run):
    old = [kernel(toolkit="12.8")]
    assert "from 12.8 to 13.0" in run(old, [kernel(toolkit="13.0")], form="markdown")
    assert "(-G)" in run(old, [kernel(toolkit="12.8", debug_build=True)], form="markdown")
    assert run([kernel()], [kernel(toolkit="13.0", debug_build=True)])["diagnostics"][1:] == []


@pytest.mark.parametrize(
    ("old", "new", "suspected"),
    [
        ([32], [32], []),
        ([32], [64], ["new0"]),
        ([32, 64], [64, 32], []),
        ([32, 64], [64, 64], ["new0"]),
        ([32, 128], [64], ["new0"]),
        ([32], [32, 64], ["new1"]),
    ],
)
def test_a_kernel_that_may_be_a_worse_one_renamed_is_no_pass(run, old, new, suspected):
    def build(prefix, counts):
        return [kernel("kept"), *(kernel(f"{prefix}{i}", count) for i, count in enumerate(counts))]

    result = run(build("old", old), build("new", new), status=2 if suspected else 0)
    assert [entry["name"] for entry in result["unchecked"]] == suspected


def test_a_baseline_keeps_the_toolkit(warpfit, fixtures, tmp_path):
    path = tmp_path / "b.json"
    warpfit("check", fixtures / "nvidia/traps_13.fatbin", "--baseline", path, "--update-baseline")
    assert '"toolkit": "13.0"' in path.read_text()


@pytest.mark.parametrize(("registers", "folded"), [(64, True), (128, False)])
def test_the_worst_kernel_is_not_folded_away(warpfit, tmp_path, registers, folded):
    old = save(tmp_path / "old.json", kernel("a", 64))
    new = save(tmp_path / "new.json", kernel("a", 64), kernel("b", registers))
    assert ("<details>" in warpfit("diff", old, new, "--format", "md").stdout) == folded


def test_the_least_that_spills_can_be(run):
    old, new = [kernel(spill_bytes=8)], [kernel(least_spill_bytes=16)]
    assert codes(run(old, new, status=1)["violations"]) == ["spills_gained"]
    run(old, [kernel(least_spill_bytes=8)])
    assert "max_spills" in codes(run(old, new, "--max-spills", 15, status=1)["violations"])
    run(new, new, "--max-spills", 16, status=2)


NAMES = [
    "::error::x",
    "\u2003::add-mask::x",
    "a ##[error]b",
    "##vso[task.complete]",
    "##teamcity[x]",
]


@pytest.mark.parametrize("form", ["table", "markdown", "json", "csv", "sarif"])
def test_a_name_is_no_command_to_a_runner(run, form):
    text = run([kernel(n) for n in NAMES], [kernel(n, 99) for n in NAMES], status=1, form=form)
    assert "add-mask" in text
    assert re.search(r"(?m)^\s*::|##\w*\[", text) is None


@pytest.mark.parametrize("form", ["markdown", "sarif"])
def test_a_name_is_no_link(run, form):
    name = r"`https://a.example WWW.b.example #12 GH-3 \[x\](y)"
    text = run([kernel(name)], [kernel(name, 99)], status=1, form=form)
    [line] = [line for line in text.splitlines() if "example" in line]
    shown = line.split('"locations"')[0]
    assert re.search(r"https://|WWW\.b|#12\b|GH-3", shown) is None


def test_sarif_lists_what_was_waived(warpfit, tmp_path):
    log = write_log(tmp_path / "k.log", {"k": 64})
    flags = ("--max-registers", 32, "--waive", "k=faster this way", "--format", "sarif")
    (run,) = json.loads(warpfit("check", log, *flags).stdout)["runs"]
    assert run["results"] == []
    assert "faster this way" in json.dumps(run["invocations"])


def test_a_shortened_name_does_not_move_the_patterns_after_it(run):
    """'gemm(…' is no valid expression. The next rule's matches must not get its waiver."""
    config = (
        "[[rule]]\nkernel = 'gemm(…'\nwaive = 'tuned'\noptional = true\n"
        "[[rule]]\nkernel = 'copy'\nmax_registers = 64\noptional = true\n"
    )
    result = run([kernel("copy")], [kernel("copy", 128)], config=config, status=1)
    assert {found["code"] for found in result["violations"]} == {"warps_lost", "max_registers"}


def test_each_key_comes_from_the_last_rule_that_matches_and_sets_it(run):
    rules = ["kernel = 'o'\nmax_stack = 0", "kernel = 'py'\nblock = 64\nmax_registers = 1"]
    rules += [f"kernel = 'c|x{limit}'\nmax_registers = {limit}" for limit in range(10, 40)]
    rules += ["kernel = '^co$'\nmax_registers = 255\nmax_stack = 64\noptional = true"]
    config = "".join(f"[[rule]]\n{rule}\n" for rule in rules)
    result = run([kernel("copy")], [kernel("copy", 40, stack_bytes=8)], config=config, status=1)
    limits = {
        found["code"]: found["limit"]
        for found in result["violations"]
        if found["limit"] is not None
    }
    assert limits == {"max_registers": 39, "max_stack": 0}


def test_several_filters_take_the_names_that_tables_show(run):
    both = [kernel("_ZN12_GLOBAL__N_14gemmEv"), kernel("copy")]
    assert run(both, both, "--kernel", "^gemm$", "--kernel", "copy")["checked"] == 2


def test_a_kernel_is_one_kernel_on_several_gpus(warpfit, tmp_path):
    old, new = (
        save(
            tmp_path / f"{toolkit}.json",
            *(
                kernel(name, arch=arch, toolkit=toolkit)
                for name in ("a", "b", "c")
                for arch in ("sm_80", "sm_90")
            ),
        )
        for toolkit in ("12.6", "12.8")
    )
    done = warpfit("check", new, "--baseline", old, "--gpu", "h100,a100")
    assert re.match(r"Passed: 3 kernels checked in \S+, on 2 GPUs", " ".join(done.stdout.split()))
    assert "12.6 to 12.8 for 3 kernels" in done.stderr
    done = warpfit("diff", old, new, "--gpu", "h100,a100")
    assert "6 unchanged, summed over 2 GPUs" in " ".join(done.stdout.split())
