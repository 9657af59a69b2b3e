"""Profiles, from files and from a profiler that is still in memory."""

from __future__ import annotations

import json
import pickle
import shutil

import pytest

import warpfit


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
    assert profile.launch_count == sum(launch.calls for launch in profile) == len(events)
    assert profile.total_ns == round(1000 * sum(event["dur"] for event in events))
    assert list(profile.to_pandas().calls) == [launch.calls for launch in profile]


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
