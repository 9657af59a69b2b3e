"""What Python's users expect of a result: comparing, copying, pickling, frames and plots."""

from __future__ import annotations

import copy
import json
import os
import pickle
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import warpfit


def twin(value):
    return pickle.loads(pickle.dumps(value))


def test_results_compare_copy_and_pickle(demo, fixtures):
    old, new = fixtures / "gate/old.cubin", fixtures / "gate/new.cubin"
    makers = [
        lambda n: warpfit.calc("h100", registers=40 * n, dynamic_shared=lambda size: 8 * size),
        lambda n: warpfit.gpus()[n],
        lambda n: warpfit.report(demo, gpu="a100,h100", top=n, block=128),
        lambda n: warpfit.report(demo, dynamic_shared=lambda size: 8 * size)[n],
        lambda n: warpfit.fits(demo, gpu=["t4", "a100"][:n]),
        lambda n: warpfit.diff(old, new, block=128 * n),
        lambda n: warpfit.profile(fixtures / "profiles/pytorch.json", top=n),
        lambda n: warpfit.check(demo, max_registers=40 * n),
    ]
    for make in makers:
        result = make(1)
        assert result != make(2)
        for same in make(1), twin(result), twin(twin(result)), copy.deepcopy(result):
            assert (same, hash(same), bool(same)) == (result, hash(result), bool(result))
            assert (str(same), same.to_text("csv")) == (str(result), result.to_text("csv"))
    batch = warpfit.calc_batch("h100", block=256, registers=[32, 72])
    assert twin(batch) == batch != warpfit.calc_batch("h100", block=256, registers=[32, 32])


def test_every_gpu_survives_a_pickle():
    for gpu in warpfit.gpus():
        assert twin(gpu) == gpu
        assert str(twin(warpfit.calc(gpu, shared=9000))) == str(warpfit.calc(gpu, shared=9000))


@pytest.mark.filterwarnings("ignore::warpfit.IncompleteWarning")
@pytest.mark.parametrize("folder", ["nvidia", "amd", "shipped"])
def test_every_kind_of_kernel_survives_a_pickle(fixtures, folder):
    report = warpfit.report(fixtures / folder)
    again = twin(report)
    assert again.to_dict() == report.to_dict()
    assert again.kernels[::7] == report.kernels[::7]


def test_a_pickle_needs_no_file(demo, tmp_path):
    (tmp_path / "warpfit.toml").write_text('[[rule]]\nkernel = "saxpy"\nblock = 96\n')
    file = shutil.copy(demo, tmp_path)
    stored = pickle.dumps(warpfit.report(file, kernel="saxpy", config=tmp_path / "warpfit.toml"))
    shutil.rmtree(tmp_path)
    assert {(k.block_size, k.block_size_source) for k in pickle.loads(stored)} == {(96, "config")}


def test_a_pickle_keeps_a_kernels_launches_together(demo, tmp_path):
    (tmp_path / "warpfit.toml").write_text("[[rule]]\nblock_sizes = [32, 64]\n")
    report = warpfit.report(demo, kernel="saxpy", gpu="a100", config=tmp_path / "warpfit.toml")
    assert twin(report).to_text().startswith("1 kernel with 2 launches in")


def test_a_report_is_a_sequence(demo):
    report = warpfit.report(demo)
    assert (len(report), list(report), report[-2:]) == (24, report.kernels, report.kernels[-2:])
    report.kernels.clear()
    assert report


def test_data_frames(demo, fixtures):
    frame = warpfit.report(demo, fixtures / "shipped/triton").to_pandas()
    assert frame.barriers.isna().any()
    assert frame.barriers.dtype == "Int64"
    assert warpfit.diff(demo, demo).to_pandas().effect.empty
    assert list(warpfit.gpus("t4").to_pandas().sm_count) == [40]
    assert list(warpfit.calc_batch("h100", block=[256]).to_pandas().blocks_per_sm) == [8]


def test_on_takes_the_build_that_the_gpu_loads(demo, tmp_path, monkeypatch):
    (wanted,) = warpfit.report(demo, gpu="l4", kernel="matmul", block=128)
    (kernel,) = warpfit.report(demo, gpu="a100", kernel="matmul", block=256)
    # An L4 could run the sm_80 code, with its 122 registers, but it loads its own.
    assert kernel.on("l4", block=128) == twin(kernel).on("l4", block=128) == wanted
    assert (wanted.arch, wanted.registers, kernel.on("l4").block_size) == ("sm_89", 94, 256)
    assert kernel.on(block=64).on("a30").block_size == 64
    with pytest.raises(warpfit.Error, match=r"T4 \(sm_75\) has no build"):
        kernel.on("t4")
    with pytest.raises(warpfit.Error, match="--block"):
        kernel.on(block=-1)
    with pytest.raises(TypeError, match="top"):
        kernel.on(top=1)

    file = shutil.copy(demo, tmp_path)
    monkeypatch.chdir(tmp_path)
    (kernel,) = warpfit.report(demo.name, gpu="a100", kernel="matmul")
    monkeypatch.chdir("/")
    assert kernel.on("l4").registers == 94
    os.truncate(file, 10)
    with pytest.raises(warpfit.Error, match="has changed"):
        kernel.on("h100")


def test_diff_and_check_take_reports(fixtures):
    files = fixtures / "gate/old.cubin", fixtures / "gate/new.cubin"
    old, new = map(warpfit.report, files)
    messages = [change.message for change in warpfit.diff(old, new).changed]
    assert messages == [change.message for change in warpfit.diff(*files).changed] != []
    assert warpfit.check(old, baseline=old)
    assert not warpfit.check(new, baseline=old)
    with pytest.raises(TypeError, match="only diff"):
        warpfit.fits(old)


def test_other_names_for_a_gpu(demo):
    assert warpfit.find_gpu((9, 0)).arch == "sm_90"
    assert warpfit.find_gpu(SimpleNamespace(backend="hip", arch="gfx942")).vendor == "amd"
    for gpus in [(8, 0), (12, 0)], (80, 120):
        assert {kernel.arch for kernel in warpfit.report(demo, gpu=gpus)} == {"sm_80", "sm_120"}
    assert {kernel.arch for kernel in warpfit.report(demo, gpu=(8, 9))} == {"sm_89"}


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_ptx_as_a_string(command, fixtures):
    file = fixtures / "shipped/core.ptx"
    names = [kernel.name for kernel in warpfit.report(file.read_text(), gpu="h100")]
    assert names == [kernel.name for kernel in warpfit.report(file, gpu="h100")] != []
    swept = warpfit.sweep(file, gpu="h100")
    assert swept.to_dict() == command.json("sweep", file, "--gpu=h100")
    assert len(swept.to_pandas()) == sum(len(kernel.steps) for kernel in twin(swept))


def test_a_plot():
    plt = pytest.importorskip("matplotlib.pyplot")
    figure = warpfit.calc("h100", registers=72, shared=16384, block=256).plot()
    marks = [tuple(axes.lines[1].get_xydata()[0]) for axes in figure.axes]
    assert marks == [(256, 37.5), (72, 37.5), (16, 37.5)]
    assert [256, 37.5] in figure.axes[0].lines[0].get_xydata().tolist()
    assert "assume 32 registers" in warpfit.calc("h100", block=256).plot().get_suptitle()
    plt.close("all")


def test_no_other_size_is_plotted_for_setmaxnreg(fixtures):
    plt = pytest.importorskip("matplotlib.pyplot")
    (kernel,) = warpfit.report(fixtures / "source/register_split.cubin", kernel="sound")
    assert [axes.get_xlabel() for axes in kernel.plot().axes] == ["shared memory per block, KiB"]
    plt.close("all")


def test_a_notebook_has_the_charts_and_the_cure():
    page = ElementTree.fromstring(f"<p>{warpfit.calc('h100', block=256)._repr_html_()}</p>")
    assert len(page.findall(".//{http://www.w3.org/2000/svg}svg")) == 3
    failed = warpfit.calc("rtx4090", registers=162, block=512)._repr_html_()
    assert failed.index("cannot launch") < failed.index("at most 384 threads")


def test_diagnose_takes_a_text_a_file_or_an_exception(fixtures):
    path = fixtures / "errors/xla_shared.txt"
    for error in path, str(path), path.read_text(), RuntimeError(path.read_text()):
        (finding,) = warpfit.diagnose(error).findings
        assert (finding.needed, finding.limit) == (139264, 101376)
    assert "sm_75" in str(warpfit.diagnose("no kernel image is available", gpu="t4"))
    assert not warpfit.diagnose("Segmentation fault " * 99)


def test_fits_takes_a_list_of_targets():
    assert warpfit.fits(built_for=["sm_80", "compute_90"], gpu="rtx5090")
    assert not warpfit.fits(built_for="8.0;9.0", gpu="rtx5090")


@pytest.fixture
def results(demo, fixtures):
    """One of each kind, each with rows."""
    old, new = fixtures / "gate/old.cubin", fixtures / "gate/new.cubin"
    trace = fixtures / "profiles/pytorch.json"
    return [
        warpfit.report(fixtures / "amd/demo.hipfb", demo),
        warpfit.fits(demo),
        warpfit.diff(old, new, block=128),
        warpfit.diff(old, [new, demo]),
        warpfit.check(demo, max_registers=20),
        warpfit.profile(trace),
        warpfit.diff(trace, trace),
        warpfit.diagnose(fixtures / "errors/xla_shared.txt"),
    ]


def test_a_dictionary_is_the_parsed_json(results):
    for result in results:
        parsed = json.dumps(json.loads(result.to_text("json")))
        assert json.dumps(result.to_dict()) == json.dumps(twin(result).to_dict()) == parsed


def test_a_notebook_shows_the_rows_of_every_result(results):
    for result in results:
        page = ElementTree.fromstring(f"<p>{result._repr_html_()}</p>")
        assert len(page.findall(".//tr")) - 1 == min(len(result.to_records()), 60) > 0


def test_a_frame_has_the_values_of_the_records(results):
    pd = pytest.importorskip("pandas")
    changes = results[3].to_pandas()
    assert (changes.columns[0], changes.registers.dtype) == ("status", "Int64")
    assert changes.dynamic_stack.dtype == "boolean"
    for result in results:
        records, frame = result.to_records(), result.to_pandas()
        assert set(frame.columns) == {name for record in records for name in record}
        for name in frame.columns:
            cells = [None if pd.isna(cell) is True else cell for cell in frame[name].tolist()]
            assert cells == [record.get(name) for record in records]
