"""Profiles, from files and from a profiler that is still in memory."""

from __future__ import annotations

import json
import pickle
import shutil

import pytest

import warpfit
from common.traces import launch, write_trace


@pytest.fixture(scope="module")
def trace(fixtures):
    return fixtures / "profiles/pytorch.json"


class Profiler:
    """As PyTorch's, it gives its trace once."""

    def __init__(self, trace):
        self.trace = trace

    def export_chrome_trace(self, path):
        if self.trace is None:
            raise RuntimeError("Trace is already saved.")
        shutil.copy(self.trace, path)
        self.trace = None


def test_the_launches_are_those_of_the_trace(trace):
    events = [e for e in json.loads(trace.read_text())["traceEvents"] if e.get("cat") == "kernel"]
    profile = warpfit.profile(trace)
    assert profile.launch_count == sum(row.calls for row in profile) == len(events)
    assert profile.total_ns == round(1000 * sum(event["dur"] for event in events))
    assert list(profile.to_pandas().calls) == [row.calls for row in profile]


def test_it_is_the_command(command, trace):
    printed = command.json("profile", trace, "--gpu", "l4", "--top", "2")
    assert warpfit.profile(trace, gpu="l4", top=2).to_dict() == printed


def test_a_live_profiler_can_be_read_again(trace):
    profiler = Profiler(trace)
    assert warpfit.profile(profiler).to_text() == warpfit.profile(trace).to_text()
    assert warpfit.profile(profiler, gpu="l4")[0].gpu == "L4"
    with pytest.raises(warpfit.Error, match="give that file"):
        warpfit.profile(Profiler(None))


def test_mistakes(trace, demo):
    with pytest.raises(TypeError, match="block"):
        warpfit.profile(trace, block=128)
    with pytest.raises(warpfit.Error, match="not a profile"):
        warpfit.profile(demo)


def test_launches_survive_a_pickle(demo, trace, tmp_path):
    kernel = {"registers per thread": 10, "shared memory": 0, "grid": [9, 1, 1], "device": 0}
    event = {"ph": "X", "cat": "kernel", "name": "saxpy", "ts": 1, "dur": 5}
    events = [event | {"args": kernel | {"block": [size, 1, 1]}} for size in (64, 192)]
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(json.loads(trace.read_text()) | {"traceEvents": events}))
    assert warpfit.profile(path, code=[demo])[0].in_code

    pickled = pickle.dumps(warpfit.report(demo, gpu="a100", kernel="saxpy", launches=path))
    path.unlink()
    assert sorted(kernel.block_size for kernel in pickle.loads(pickled)) == [64, 192]


def test_a_frame_starts_with_what_matters_and_loses_nothing(trace):
    profile = warpfit.profile(trace)
    columns = list(profile.to_pandas().columns)
    assert columns[:4] == ["time_share", "total_ns", "calls", "demangled"]
    assert sorted(columns) == sorted(profile[0])


def test_a_notebook_marks_a_bound_as_the_command_does(fixtures):
    profile = warpfit.profile(fixtures / "profiles/v3_kernel_trace.csv")
    assert "≤12.5%" in str(profile)
    assert "<td>≤12.5%</td>" in profile._repr_html_()
    assert "≤ marks the best case." in profile._repr_html_()


def test_a_plot(trace, fixtures):
    plt = pytest.importorskip("matplotlib.pyplot")
    times, occupancies = warpfit.profile(trace).plot().axes
    assert [bar.get_width() for bar in times.patches] == pytest.approx([45, 30, 20, 3.5, 1.5])
    assert [bar.get_width() for bar in occupancies.patches][1:3] == [12.5, 50]
    assert times.get_yticklabels()[2].get_text() == "update<float>  320 x 512"
    assert occupancies.texts[1].get_text() == "12.5%"
    bound = warpfit.profile(fixtures / "profiles/v3_kernel_trace.csv").plot().axes[1]
    assert bound.texts[0].get_text() == "≤12.5%"
    unknown = warpfit.profile(fixtures / "profiles/pytorch_rocm.json").plot().axes[1]
    assert {text.get_text() for text in unknown.texts} == {"unknown"}
    plt.close("all")


@pytest.fixture
def runs(tmp_path):
    before = [launch("work", 256, dur=500), launch("copy", dur=100)]
    after = [launch("work", 256, registers=72, dur=900), launch("fill", dur=10)]
    return write_trace(tmp_path / "a.json", before), write_trace(tmp_path / "b.json", after)


def test_two_runs_are_compared_as_by_the_command(command, runs):
    before, after = runs
    diff = warpfit.diff(before, after)
    assert diff.to_dict() == command.json("diff", before, after)
    assert diff == pickle.loads(pickle.dumps(diff))
    assert warpfit.diff(warpfit.profile(before), after) == diff
    assert warpfit.diff(Profiler(before), Profiler(after)).kernels == diff.kernels
    assert [kernel.change_ns for kernel in diff] == [400_000, -100_000, 10_000]
    assert len(warpfit.diff(*map(warpfit.profile, runs), kernel="work")) == 1
    frame = diff.to_pandas().set_index("demangled")
    assert (frame["after.registers"]["work"], frame["before.calls"].isna().sum()) == (72, 1)
    assert "32 → 72" in diff._repr_html_()


def test_mistakes_in_a_diff_of_runs(runs, demo):
    before, after = runs
    with pytest.raises(warpfit.Error, match="two profiles or two builds"):
        warpfit.diff(before, demo)
    with pytest.raises(warpfit.Error, match="it is for builds"):
        warpfit.diff(before, after, block=128)
    with pytest.raises(warpfit.Error, match="shortened"):
        warpfit.diff(warpfit.profile(before, top=1), after)
    with pytest.raises(warpfit.Error, match="planned already"):
        warpfit.diff(warpfit.profile(before), after, gpu="l4")
    with pytest.raises(TypeError, match="pickled"):
        warpfit.diff(pickle.loads(pickle.dumps(warpfit.profile(before))), after)
