"""Logs and errors as people paste them. The wording is that of the tools themselves."""

import re

import pytest

ENTRY = "ptxas info    : Compiling entry function '{}' for 'sm_90'\n"
FRAME = (
    "ptxas info    : Function properties for {}\n"
    "    {} bytes stack frame, {} bytes spill stores, {} bytes spill loads\n"
)
START = "ptxas info    : 0 bytes gmem\n"


def compiled(name, frame=0, stores=0, stack=None):
    stack = frame if stack is None else stack
    cumulative = f", {stack} bytes cumulative stack size" if stack else ""
    used = f"ptxas info    : Used 32 registers, used 0 barriers{cumulative}\n"
    return ENTRY.format(name) + FRAME.format(name, frame, stores, stores) + used


def linked(name, stack, tool="nvlink "):
    return (
        f"{tool}info    : Function properties for '{name}':\n"
        f"{tool}info    : used 204 registers, used 1 barriers, {stack} stack, 8192 bytes smem, "
        "368 bytes cmem[0], 0 bytes lmem\n"
    )


def codes(result):
    return [diagnostic["code"] for diagnostic in result["diagnostics"]]


def only_kernel(warpfit, log, *flags):
    (kernel,) = warpfit.json("report", "-", *flags, stdin=log)["kernels"]
    return kernel


def spills(warpfit, log):
    kernels = warpfit.json("report", "-", stdin=log)["kernels"]
    return {kernel["name"]: kernel["spill_bytes"] for kernel in kernels}


def test_a_frame_that_runs_into_its_spills_is_damaged(warpfit):
    log = compiled("k", frame=8, stores=4).replace("frame, 4", "frame")
    assert "cut short, wrapped or mixed" in warpfit("report", "-", stdin=log, status=2).stderr


@pytest.mark.parametrize("dress", [str, repr, lambda log: repr(log.encode())])
def test_the_jit_linkers_figures_are_final(warpfit, dress):
    kernel = only_kernel(warpfit, dress(START + compiled("k") + linked("k", 0, tool="")))
    assert (kernel["registers"], kernel["static_shared_bytes"]) == (204, 8192 - 1024)


def test_a_jit_link_log_is_found_in_a_folder(warpfit, tmp_path):
    (tmp_path / "link.log").write_text(linked("k", 48, tool=""))
    (tmp_path / "notes.txt").write_text("ptxas said:\nUsed 32 registers\ninfo: used 3 threads\n")
    (kernel,) = warpfit.json("report", tmp_path, "--gpu", "sm_61")["kernels"]
    assert (kernel["name"], kernel["registers"], kernel["stack_bytes"]) == ("k", 204, 48)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("quotes", ["\u2018\u2019", "\u2019\u2019", "\u201c\u201d", '""', "`'"])
def test_any_quotes(warpfit, tmp_path, encoding, quotes):
    log = re.sub(r"'(\w+)'", rf"{quotes[0]}\1{quotes[1]}", compiled("k") + linked("k", 0))
    (tmp_path / "a.log").write_text(log, encoding=encoding)
    (kernel,) = warpfit.json("report", tmp_path / "a.log")["kernels"]
    assert (kernel["name"], kernel["arch"], kernel["registers"]) == ("k", "sm_90", 204)


@pytest.mark.parametrize("prefix", ["ptxas info    : ", "ptxas : info : ", "1>ptxas info : ", ""])
def test_a_lone_line_of_figures(warpfit, prefix):
    """ptxas never counts the reserve, so none is taken out on sm_90."""
    line = prefix + "Used 49 registers, 2048 bytes smem, 372 bytes cmem[0]"
    result = warpfit.json("report", "-", "--gpu", "sm_90", stdin=line)
    (kernel,) = result["kernels"]
    assert (kernel["registers"], kernel["static_shared_bytes"]) == (49, 2048)
    assert kernel["spill_bytes"] is None
    assert codes(result) == []


def test_a_paste_that_starts_at_the_heading(warpfit):
    log = compiled("k", 16, 12).split("\n", 1)[1]
    kernel = only_kernel(warpfit, log, "--gpu", "a100")
    assert (kernel["name"], kernel["stack_bytes"], kernel["spill_bytes"]) == ("k", 16, 12)


def test_lines_of_figures_alone_are_each_a_kernel(warpfit):
    log = "ptxas info : Used 24 registers\nptxas info : Used 80 registers\n"
    kernels = warpfit.json("report", "-", "--gpu", "t4", stdin=log)["kernels"]
    assert [kernel["registers"] for kernel in kernels] == [24, 80]


def test_figures_without_a_name_among_named_ones_are_a_damaged_log(warpfit):
    log = "ptxas info : Used 80 registers\n" + compiled("k")
    assert "incomplete_log" in codes(warpfit.json("report", "-", stdin=log, status=2))


REMARKS = [
    "Function Name: k",
    "    SGPRs: 60",
    "    VGPRs: 120",
    "    AGPRs: 0",
    "    ScratchSize [bytes/lane]: 0",
    "    Occupancy [waves/SIMD]: 4",
    "    SGPRs Spill: 0",
    "    VGPRs Spill: 0",
    "    LDS Size [bytes/block]: 512",
]
TAG = " [-Rpass-analysis=kernel-resource-usage]"


@pytest.mark.parametrize("first", [0, 1, 2])
@pytest.mark.parametrize("form", ["k.hip:3:1: remark: {}" + TAG, "remark: {}", "{}" + TAG, "{}"])
def test_remarks_without_a_name_or_a_position(warpfit, form, first):
    log = "".join(form.format(line) + "\n" for line in REMARKS[first:])
    kernel = only_kernel(warpfit, log, "--gpu", "mi210", "--block", 256)
    assert (kernel["registers"], kernel["static_shared_bytes"]) == (120, 512)
    assert kernel["compiler_waves_per_simd"] == 4


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        (
            "ptxas error   : Entry function '_Z4tilePf' uses too much shared data "
            "(0xd000 bytes, 0xc000 max)",
            ["'tile' has 53,248 bytes", "4,096 over", "49,152", "extern __shared__", "sm_70 on"],
        ),
        (
            "nvlink error   : Entry function 'k' uses too much shared data "
            "(0x20000 bytes, 0xc000 max) (target: sm_80)",
            ["131,072", "only on sm_80, sm_87, sm_90"],
        ),
        (
            "error   : Entry function 'k' uses too much shared data (0x100000 bytes, 0xc000 max)",
            ["1,048,576", "no GPU"],
        ),
        (
            "ptxas error : Entry function 'k' uses too much shared data "
            "(0x4000 bytes + 0x10 bytes system, 0x4000 max)",
            ["16,400", "16 over", "newer architecture"],
        ),
        (
            "ptxas error   : File uses too much global constant data (0x18000 bytes, 0x10000 max)",
            ["98,304", "65,536", "__constant__"],
        ),
        (
            "nvlink error   : entry function '_Z1kv' with max regcount of 80 calls function "
            "'_Z4stepi' with regcount of 96 (target: sm_53)",
            ["'k' may use 80", "'step'", "uses 96", "-maxrregcount=80"],
        ),
        (
            "ptxas fatal   : Register allocation failed with register count of '40'. Compile the "
            "program with a higher register target",
            ["in 40 registers", "Raise"],
        ),
        (
            "a.hip:14:17: error: local memory (81920) exceeds limit (65536) in 'void f<160>(int)'",
            ["f<160>", "81,920 bytes of LDS", "16,384 over", "gfx950"],
        ),
        (
            "error: <unknown>:0:0: local memory (65544) exceeds limit (65536) in function 'test'",
            ["'test' has 65,544"],
        ),
        (
            "OutOfResources: out of resource: shared memory, Required: 147456, Hardware limit: "
            "101376. Reducing block sizes or `num_stages` may help.",
            ["147,456", "46,080 over", "num_stages"],
        ),
        ("out of resource: shared memoryRequired: 65536Hardware limit: 49152", ["16,384 over"]),
        ("out of resource: threads, Required: 1024, Hardware limit: 512.", ["num_warps"]),
        ("CUDA error: too many resources requested for launch", ["registers", "fewer threads"]),
    ],
)
def test_an_error_alone_gets_its_figures_and_its_cure(warpfit, line, parts):
    said = warpfit("report", "-", stdin=line, status=2).stderr
    assert [part for part in parts if part not in said] == []
    assert said.count("\n") == 1


def test_a_repeated_error_is_not_repeated(warpfit):
    line = (
        "ptxas error : Entry function 'k{}' uses too much shared data (0xd000 bytes, 0xc000 max)\n"
    )
    log = "".join(line.format(index // 2) for index in range(2000))
    said = warpfit("report", "-", stdin=log, status=2).stderr.splitlines()
    assert len(said) == 4
    assert "997 more" in said[-1]


@pytest.mark.parametrize(
    ("line", "code", "part"),
    [
        (
            "ptxas warning : Value of threads per SM for entry k is out of range. .minnctapersm "
            "will be ignored",
            "ignored_launch_bounds",
            "that many threads",
        ),
        (
            "ptxas warning : Value of minnctapersm for entry k is out of range. minnctapersm "
            "will be ignored",
            "ignored_launch_bounds",
            "that many blocks",
        ),
        (
            "ptxas info    : (C7508) Potential Performance Loss: 'setmaxnreg' ignored; unable to "
            "determine register count at entry.",
            "ignored_setmaxnreg",
            "__maxnreg__",
        ),
        (
            "ptxas warning : Registers are spilled to local memory in function 'k', 1200 bytes "
            "spill stores, 8 bytes spill loads",
            "compiler_spills",
            "1,200 bytes",
        ),
        (
            "a.hip:1:1: warning: failed to meet occupancy target given by 'amdgpu-waves-per-eu' in "
            "'k': desired occupancy was 8, final occupancy is 4 [-Wpass-failed]",
            "ignored_launch_bounds",
            "8 waves",
        ),
    ],
)
def test_warnings_are_passed_on(warpfit, line, code, part):
    result = warpfit.json("report", "-", stdin=line + "\n" + compiled("k"))
    assert len(result["kernels"]) == 1
    (warning,) = result["diagnostics"]
    assert (warning["severity"], warning["code"]) == ("warning", code)
    assert part in warning["message"]


def test_a_spill_warning_alone_is_held_to_a_budget(warpfit):
    log = (
        "I run.cc:100] ptxas warning : Registers are spilled to local memory in function 'dot', "
        "640 bytes spill stores, 512 bytes spill loads\n"
    )
    kernel = only_kernel(warpfit, log)
    assert (kernel["name"], kernel["spill_bytes"], kernel["registers"]) == ("dot", 640, None)
    warpfit("check", "-", "--max-spills", 0, stdin=log, status=1)


@pytest.mark.parametrize("log", [compiled("k"), "".join(f"remark: {x}\n" for x in REMARKS)])
@pytest.mark.parametrize(
    "ending",
    [
        "nvcc error   : 'ptxas' died due to signal 9 (Kill signal)",
        "nvcc fatal   : Unsupported gpu architecture 'compute_30'",
        '2 errors detected in the compilation of "b.cu".',
        "1 error generated when compiling for gfx942.",
        "ptxas b.ptx, line 31; error   : Unknown symbol 'x'",
        "\x1b[1mb.cu(3)\x1b[0m: \x1b[31merror\x1b[0m: expected a ;",
        "make[2]: *** [Makefile:7: b.o] Killed",
        "ninja: build stopped: subcommand failed.",
    ],
)
def test_a_failed_build_passes_no_budget(warpfit, log, ending):
    flags = ("check", "-", "--max-registers", 128)
    assert "failed_build" in codes(warpfit.json(*flags, stdin=f"{log}{ending}\n", status=2))


@pytest.mark.parametrize(
    "line",
    ["nvcc -Werror all-warnings -c error.cu", "    0 Error(s)", "make: [clean] Error 1 (ignored)"],
)
def test_the_word_error_is_no_failure(warpfit, line):
    warpfit("check", "-", "--max-registers", 32, stdin=f"{line}\n{compiled('k')}")


def test_a_callee_that_was_copied_into_its_kernel(warpfit):
    callee = FRAME.format("f", 0, 244, 256)
    log = START + compiled("a", 112, 8) + callee + compiled("b") + compiled("c", 112) + callee
    assert spills(warpfit, log) == {"a": 252, "b": 0, "c": 244}


def test_the_one_function_that_a_stack_can_mean(warpfit):
    log = START + compiled("a", stack=288) + compiled("b") + FRAME.format("f", 288, 508, 504)
    assert spills(warpfit, log) == {"a": 508, "b": 0}


def test_a_function_of_separate_compilation(warpfit):
    log = START + FRAME.format("f", 400, 1132, 1144) + compiled("a") + compiled("b")
    assert spills(warpfit, log) == {"a": None, "b": None}
    assert "1,132 bytes" in warpfit("check", "-", "--max-spills", 0, stdin=log, status=2).stderr
    assert spills(warpfit, log + linked("a", 400) + linked("b", 0)) == {"a": None, "b": 0}


@pytest.mark.parametrize(
    ("log", "warns"),
    [
        (compiled("k").rstrip(), True),
        (compiled("k") + "ptxas info    : Compil", True),
        (compiled("k") + "ptx", True),
        (compiled("k", 8) + "ptxas info    : Function properties for f", True),
        (linked("k", 0).partition(", 368")[0], True),
        ("\n".join(f"k.hip:1:1: {line}" for line in REMARKS)[:-1], True),
        (compiled("k") + "ptxas info    : Compile time = 1.5 ms", False),
        (compiled("k") + "Build finished", False),
        (linked("k", 0).rstrip(), False),
        ("\n".join(f"k.hip:1:1: remark: {line}{TAG}" for line in REMARKS), False),
    ],
)
def test_a_last_line_with_no_end(warpfit, log, warns):
    assert ("incomplete_log" in codes(warpfit.json("report", "-", stdin=log))) == warns
