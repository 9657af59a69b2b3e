"""A kernel with several launches is still one kernel, whatever gave it those launches."""

import pytest

from common.logs import write_log
from common.traces import launch, write_trace

# At 200 registers, a block of 512 threads or more needs over 65,536.
SIZES = (128, 512, 1024)


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "build.log", {"thrice": 200, "once": 32})


@pytest.fixture(params=["rules", "profile"])
def flags(request, tmp_path):
    if request.param == "rules":
        rules = tmp_path / "rules.toml"
        rules.write_text(f"[[rule]]\nkernel = 'thrice'\nblock_sizes = {list(SIZES)}\n")
        return "--config", rules
    events = [launch("thrice", size, registers=200) for size in SIZES]
    return "--launches", write_trace(tmp_path / "trace.json", events)


def words(warpfit, *arguments):
    return " ".join(warpfit(*arguments, status=None).stdout.split())


@pytest.mark.parametrize("more", ["--top=all", "--top=1", "--group", "--gpu=h100,gh200"])
def test_a_reports_first_line(warpfit, log, flags, more):
    text = words(warpfit, "report", log, *flags, more)
    assert text.startswith("2 kernels with 4 launches in")
    assert "instances" not in text


def test_a_summary_names_what_it_counts(warpfit, tmp_path, flags):
    log = write_log(tmp_path / "many.log", {"thrice": 200} | {f"k{n}": 32 for n in range(300)})
    assert "arch launches lowest" in words(warpfit, "report", log, *flags)
    assert " sm_90 303 " in words(warpfit, "report", log, *flags)
    assert "arch kernels lowest" in words(warpfit, "report", log)


def test_a_diffs_first_line(warpfit, tmp_path, log, flags):
    assert "no change in 2 kernels with 4 launches" in words(warpfit, "diff", log, log, *flags)
    older = write_log(tmp_path / "older.log", {"thrice": 32, "once": 32})
    text = words(warpfit, "diff", older, log, *flags)
    assert "3 regressed, 1 unchanged, summed over each kernel's launches" in text


def test_fits_counts_the_kernels_that_fail(warpfit, log, flags):
    assert "'thrice' cannot launch" in words(warpfit, "fits", log, "--gpu=h100", *flags)
    both = write_log(log, {"thrice": 200, "twin": 200})
    text = words(warpfit, "fits", both, "--gpu=h100", "--block=512")
    assert "like 1 more, cannot launch" in text


def test_fits_counts_each_kernel_of_one_name(warpfit, log, flags):
    log.write_text(log.read_text() * 3)
    assert "'thrice', like 2 more, cannot" in words(warpfit, "fits", log, "--gpu=h100", *flags)


def test_warnings_count_kernels(warpfit, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text("[[rule]]\nblock_sizes = [512, 1024]\n")
    future = write_log(tmp_path / "future.log", {"k": 32}, "sm_990")
    assert "no occupancy for 1 kernel:" in warpfit(future, "--config", rules, status=None).stderr
    ptx = tmp_path / "k.ptx"
    ptx.write_text(".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n")
    undecided = warpfit("fits", ptx, "--gpu=h100", "--config", rules, status=2).stderr
    assert "whether 1 kernel ('k'" in undecided
