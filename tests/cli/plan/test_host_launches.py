"""Launches from host code in each command. The expected launches are those in the sources."""

import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

KERNEL = 'extern "C" __global__ void {bounds} k(float* p) {{ p[threadIdx.x] = 1; }}\n'
# 72 doubles take over 144 registers, so 1,024 threads need more than a block may have.
HEAVY = """extern "C" __global__ void k(float* p) {
  double v[72];
  for (int i = 0; i < 72; ++i) v[i] = p[i];
  for (int n = 0; n < p[99]; ++n) {
    _Pragma("unroll") for (int i = 0; i < 72; ++i) v[i] = v[i] * v[(i + 1) % 72] + 1;
  }
  for (int i = 0; i < 72; ++i) p[i] = v[i];
}
"""
OPT_IN = "cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, {});"


@pytest.fixture
def build(require_tool, tmp_path):
    """Compiles a kernel `k` with `calls` as main's body. A name without `.o` is a program."""

    def make(name, calls, *flags, kernel=None, bounds="", archs=(90,)):
        source = tmp_path / "app.cu"
        kernel = KERNEL.format(bounds=bounds) if kernel is None else kernel
        source.write_text(f"{kernel}int main(int n, char**) {{\nfloat* p = nullptr;\n{calls}\n}}\n")
        targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in archs]
        kind = ["-c"] if name.endswith(".o") else []
        command = [require_tool("nvcc"), *kind, *targets, *flags, source, "-o", tmp_path / name]
        subprocess.run(command, check=True)
        return tmp_path / name

    return make


def launches(answer):
    return sorted(
        (row["block_size_source"], row["block_size"], row["dynamic_shared_bytes"])
        for row in answer["kernels"]
    )


def codes(items):
    return {item["code"] for item in items}


def test_a_launch_is_read_from_wherever_the_file_is(warpfit, build, tmp_path):
    app = build("app", "k<<<n, dim3(32, 6), 4096>>>(p);", "-g")
    with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(app, "bin/app")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(app, "app")
    for path in (app, tmp_path / "a.whl", tmp_path / "a.tar.gz"):
        assert launches(warpfit.json(path)) == [("host_code", 192, 4096)]

    (row,) = warpfit.json("explain", app)["kernels"]
    (site,) = row["launch_sites"]
    assert (row["assumptions"], row["launch_doubt"]) == ([], "none")
    assert (site["function"], site["line"], site["block_dims"]) == ("main", 4, [32, 6, 1])
    assert site["file"].endswith("app.cu")
    assert "app.cu:4" in warpfit("explain", app).stdout
    assert "sizes are from the host code." in warpfit(app).stdout

    assert launches(warpfit.json(app, "--block", 64)) == [("option", 64, 4096)]
    for flag in ("--no-host-launches", "--shallow"):
        (row,) = warpfit.json("explain", app, flag)["kernels"]
        assert (row["block_size_source"], row["launch_sites"]) == ("best", None)

    subprocess.run(["strip", app], check=True)
    assert launches(warpfit.json(app)) == [("best", 1024, 0)]


def test_nvidias_own_libraries_are_left_alone(warpfit, build, tmp_path):
    ours = build("a.o", "k<<<1, 96>>>(p);")
    subprocess.run(["ar", "rc", tmp_path / "libcublas_static.a", ours], check=True)
    linked_in = build("app", 'k<<<1, 96>>>(p); } extern "C" void cufftPlan1d() {')
    nccl = shutil.copy(ours, tmp_path / "libnccl.so.2")
    for path in (tmp_path / "libcublas_static.a", linked_in, nccl):
        assert launches(warpfit.json(path)) == [("best", 1024, 0)]


def test_each_distinct_launch_has_a_row(warpfit, build):
    built = build("a.o", "k<<<1, 64>>>(p); k<<<2, 64>>>(p); if (n > 1) k<<<1, 256, 512>>>(p);")
    assert launches(warpfit.json(built)) == [("host_code", 64, 0), ("host_code", 256, 512)]
    assert warpfit(built).stdout.startswith("1 kernel with 2 launches in")
    assert "in each kernel's own file" in warpfit(built).stdout


@pytest.mark.parametrize(
    ("calls", "doubt", "words"),
    [
        ("k<<<1, n>>>(p);", "none", "? is not a constant"),
        ("static void* volatile kept; kept = (void*)k;", "escapes", "only examples"),
    ],
)
def test_one_unknown_use_leaves_the_size_assumed(warpfit, build, calls, doubt, words):
    built = build("a.o", f"k<<<1, 96>>>(p); {calls}")
    (row,) = warpfit.json("explain", built)["kernels"]
    assert (row["block_size_source"], row["launch_doubt"]) == ("best", doubt)
    assert row["launch_sites"][0]["block_dims"] == [96, 1, 1]
    assert words in warpfit("explain", built).stdout


def test_the_note_on_shared_memory_is_not_said_of_every_row(warpfit, build):
    kernels = KERNEL.format(bounds="") + "__global__ void unused() {}\n"
    built = build("a.o", "k<<<1, 96, 512>>>(p);", kernel=kernels)
    assert "Some figures assume no dynamic shared memory" in warpfit(built).stdout
    assert "Figures assume no dynamic" in warpfit(built, "--no-host-launches").stdout


def test_a_use_in_another_file_of_the_input_counts(warpfit, build, tmp_path):
    first = build("first.o", "k<<<1, 96>>>(p);")
    other = build("other.o", "k<<<1, 32>>>(p);", kernel='extern "C" __global__ void k(float*);\n')
    subprocess.run(["ar", "rc", tmp_path / "both.a", first, other], check=True)
    for inputs in ([first, other], [tmp_path / "both.a"]):
        (row,) = warpfit.json("explain", *inputs)["kernels"]
        assert (row["block_size_source"], row["launch_doubt"]) == ("best", "other_file")


def test_a_use_in_a_large_member_without_gpu_code_counts(warpfit, build, tmp_path):
    first = build("first.o", "k<<<1, 96>>>(p);")
    (tmp_path / "other.cpp").write_text(
        'extern "C" void k(float*);\nextern "C" int cudaLaunchKernel(void*, int);\n'
        "char padding[20 << 20] = {1};\nint f() { return cudaLaunchKernel((void*)k, 32); }\n"
    )
    subprocess.run(["c++", "-shared", "-fPIC", "other.cpp", "-o", "b.so"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(first, "a.o")
        wheel.write(tmp_path / "b.so", "b.so")
    (row,) = warpfit.json("explain", tmp_path / "a.whl")["kernels"]
    assert (row["block_size_source"], row["launch_doubt"]) == ("best", "other_file")


@pytest.mark.parametrize(
    ("kind", "expected"), [("inline", ("host_code", 96)), ("__attribute__((weak))", ("best", 1024))]
)
def test_a_size_that_the_linker_may_replace_is_unknown(warpfit, build, kind, expected):
    kernel = KERNEL.format(bounds="") + f"{kind} int threads() {{ return 96; }}\n"
    built = build("a.o", "k<<<1, threads()>>>(p);", kernel=kernel)
    assert launches(warpfit.json(built)) == [(*expected, 0)]


def test_a_kernel_that_device_code_may_launch_is_unknown(warpfit, build):
    kernels = KERNEL.format(bounds="") + "__global__ void parent(float* p) { k<<<1, 32>>>(p); }\n"
    for name in ("a.o", "app"):
        built = build(name, "k<<<1, 256>>>(p); parent<<<1, 1>>>(p);", "-rdc=true", kernel=kernels)
        (row,) = warpfit.json("explain", built, "--kernel", "^k$")["kernels"]
        assert (row["block_size_source"], row["launch_doubt"]) == ("best", "device_code")


def test_static_kernels_of_one_name_do_not_share_launches(warpfit, build, tmp_path):
    kernel = "static __global__ void k(float* p) { *p = 1; }\n"
    for size in (96, 1024):
        (tmp_path / str(size)).mkdir()
        build(f"{size}/a.o", f"k<<<1, {size}>>>(p);", f"-Dmain=main{size}", kernel=kernel)
    objects = tmp_path / "96/a.o", tmp_path / "1024/a.o"
    subprocess.run(["ar", "qc", tmp_path / "both.a", *objects], check=True)
    assert [row["block_size"] for row in warpfit.json(tmp_path / "both.a")["kernels"]] == [96, 1024]
    subprocess.run(["ld", "-r", *objects, "-o", tmp_path / "both.o"], check=True)
    rows = warpfit.json("explain", tmp_path / "both.o")["kernels"]
    assert [(row["block_size_source"], row["launch_doubt"]) for row in rows] == [
        ("best", "namesakes")
    ] * 2


def test_clusters_and_cooperative_launches(warpfit, build):
    calls = """cudaLaunchAttribute a; a.id = cudaLaunchAttributeClusterDimension;
        a.val.clusterDim = {2, 2, 1}; cudaLaunchConfig_t c = {8, 128, 0, nullptr, &a, 1};
        cudaLaunchKernelEx(&c, k, p); cudaLaunchCooperativeKernel((void*)k, 1, 64, nullptr);"""
    built = build("a.o", calls, archs=(80, 90))
    rows = warpfit.json("explain", built, "--gpu", "h100")["kernels"]
    sites = [(site["cluster_dims"], site["cooperative"]) for site in rows[0]["launch_sites"]]
    assert sites == [([2, 2, 1], False), (None, True)]
    assert [row["max_active_clusters"] is not None for row in rows] == [False, True]
    assert launches(warpfit.json(built, "--gpu", "a100")) == [("host_code", 64, 0)]


def test_too_many_registers_fail_but_not_in_fits(warpfit, build):
    built = build("a.o", "k<<<1, 1024>>>(p);", kernel=HEAVY)
    assert codes(warpfit.json(built)["kernels"][0]["problems"]) == {"registers_per_block"}
    warpfit("check", built, "--max-stack", 4096, status=1)
    warpfit("fits", built, "--gpu", "h100")


@pytest.mark.parametrize(
    ("name", "before", "problems", "is_assumed"),
    [
        ("app", "", {"shared_memory_opt_in"}, False),
        ("app", OPT_IN.format(50_000), {"shared_memory_opt_in"}, False),
        ("app", OPT_IN.format(65_536), set(), False),
        ("app", OPT_IN.format("n"), set(), True),
        ("app", "cudaFuncSetAttribute(k, cudaFuncAttribute(16), 1);", set(), True),
        ("exported.o", "", set(), True),
    ],
)
def test_the_opt_in(warpfit, build, name, before, problems, is_assumed):
    built = build(name, f"{before} k<<<1, 128, 65536>>>(p);")
    assert codes(warpfit.json(built)["kernels"][0]["problems"]) == problems
    assert ("the program opts in" in " ".join(warpfit(built).stdout.split())) == is_assumed


@pytest.mark.parametrize(
    ("attribute", "count", "launchable"),
    [(6, 1, False), (18, 1, True), ("n", 1, True), (6, "n", True)],
)
def test_an_unknown_attribute_of_a_launch_may_opt_in(warpfit, build, attribute, count, launchable):
    calls = f"""cudaLaunchAttribute a; a.id = cudaLaunchAttributeID({attribute});
        cudaLaunchConfig_t c = {{8, 128, 65536, nullptr, &a, unsigned({count})}};
        cudaLaunchKernelExC(&c, (void*)k, nullptr);"""
    (row,) = warpfit.json(build("app", calls))["kernels"]
    assert (row["dynamic_shared_bytes"], row["launchable"]) == (65536, launchable)


def test_shared_memory_for_another_target_is_a_caveat(warpfit, build):
    calls = OPT_IN.format(204_800) + "k<<<1, 128, 204800>>>(p);"
    both = build("both.o", calls, archs=(80, 90))
    old, new = warpfit.json(both)["kernels"]
    assert (old["launchable"], codes(old["caveats"])) == (True, {"launch_for_another_gpu"})
    assert (new["blocks_per_sm"], new["caveats"]) == (1, [])
    warpfit("check", both, "--max-stack", 0)
    (alone,) = warpfit.json(build("alone.o", calls, archs=(80,)))["kernels"]
    assert codes(alone["problems"]) == {"shared_memory"}


def test_a_launch_over_the_bound_is_dropped_only_beside_another(warpfit, build):
    bounds = "__launch_bounds__(256)"
    built = build("a.o", "if (n > 1) k<<<1, 512>>>(p); else k<<<1, 256>>>(p);", bounds=bounds)
    (row,) = warpfit.json(built)["kernels"]
    assert (row["block_size"], row["assumptions"]) == (256, ["other_launches"])
    (row,) = warpfit.json(build("b.o", "k<<<1, 512>>>(p);", bounds=bounds))["kernels"]
    assert codes(row["problems"]) == {"launch_bound"}


def older_sides(warpfit, built, *flags):
    """A copy of the build, its baseline and its saved report."""
    baseline, report = built.with_suffix(".baseline"), built.with_suffix(".json")
    baseline.unlink(missing_ok=True)
    warpfit("check", built, "--baseline", baseline, "--update-baseline", *flags)
    warpfit(built, "-o", report, *flags)
    (built.parent / "older").mkdir(exist_ok=True)
    return Path(shutil.copy(built, built.parent / "older")), baseline, report


@pytest.mark.parametrize("worse", ["32", "dim3(32, 8), 40000"])
def test_a_changed_launch_is_a_change(warpfit, build, worse):
    old, new = build("old.o", "k<<<1, dim3(32, 8)>>>(p);"), build("new.o", f"k<<<1, {worse}>>>(p);")
    for older in older_sides(warpfit, old):
        assert warpfit.json("diff", older, old)["changed"] == []
        (change,) = warpfit.json("diff", older, new, status=None)["changed"]
        assert change["effect"] == "regressed"
        assert "the launch changed" in change["message"]
        warpfit("check", new, "--baseline", older, status=1)


@pytest.mark.parametrize(
    ("calls", "kernel"),
    [
        ("k<<<1, 32, 40000>>>(p);", None),
        ("k<<<1, 1024>>>(p);", HEAVY),
        ("k<<<1, 64, 60000>>>(p);", None),
    ],
    ids=["low", "registers", "opt_in"],
)
def test_what_was_saved_without_host_code_passes_the_same_build(warpfit, build, calls, kernel):
    built = build("app", calls, kernel=kernel)
    for older in older_sides(warpfit, built, "--no-host-launches"):
        assert b"from_host_code" not in older.read_bytes()
        result = warpfit.json("check", built, "--baseline", older, "--min-occupancy", "10%")
        assert (result["changed"], result["diagnostics"]) == (0, [])


def test_a_launch_that_only_one_side_shows_is_no_change(warpfit, build):
    known, unknown = build("a.o", "k<<<1, 32, 512>>>(p);"), build("b.o", "k<<<1, n, n>>>(p);")
    for old, new in ((known, unknown), (unknown, known)):
        for older in older_sides(warpfit, old):
            result = warpfit.json("diff", older, new)
            assert (result["changed"], result["diagnostics"]) == ([], [])


def test_sweep_takes_the_launch_from_the_source(warpfit, build, tmp_path):
    build("a.o", "k<<<1, 96>>>(p);")
    for flags, expected in (((), ("host_code", 96)), (("--no-host-launches",), ("best", 1024))):
        (swept,) = warpfit.json("sweep", tmp_path / "app.cu", "--gpu", "h100", *flags)["kernels"]
        assert (swept["steps"][0]["block_size_source"], swept["steps"][0]["block_size"]) == expected


def test_the_host_code_completes_a_profile(warpfit, build, tmp_path):
    built = build("a.o", "k<<<1, 96, 512>>>(p); k<<<1, 128, 40000>>>(p);")
    figures = {"grid": [8, 1, 1], "block": [128, 1, 1], "device": 0}
    event = {"ph": "X", "cat": "kernel", "name": "k", "ts": 0, "dur": 5, "args": figures}
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [event]}))
    for flags, expected in (((), 40000), (("--no-host-launches",), 0)):
        words = "profile", tmp_path / "trace.json", "--code", built, "--gpu", "h100", *flags
        (row,) = warpfit.json(*words)["launches"]
        assert (row["block_size_source"], row["dynamic_shared_bytes"]) == ("profile", expected)


@pytest.fixture
def warp_cache(warpfit, fixtures, tmp_path):
    """The folder, its .meta file, and the key of its kernel."""
    (tmp_path / "cache").mkdir()
    cubin = tmp_path / "cache/wp_my.ops_9d678f8.sm90a.cubin"
    shutil.copy(fixtures / "nvidia/small_13_sm_90a.cubin", cubin)
    key = warpfit.json(cubin)["kernels"][0]["name"] + "_smem_bytes"
    return cubin.parent, cubin.with_name("wp_my.ops_9d678f8.meta"), key


def test_warps_cache_gives_dynamic_shared_memory(warpfit, warp_cache, tmp_path):
    folder, meta, key = warp_cache
    meta.write_text(json.dumps({"other_smem_bytes": 1, key: 65536}), encoding="utf-8-sig")
    packed = [shutil.make_archive(str(tmp_path / "a"), kind, folder) for kind in ("zip", "gztar")]
    for path in (folder, *packed):
        assert warpfit.json(path)["kernels"][0]["dynamic_shared_bytes"] == 65536


@pytest.mark.parametrize("text", ["", "[]", '{{"{key}": 4', '{{"{key}": -1}}', '{{"{key}": "4"}}'])
def test_a_damaged_meta_file_is_an_error(warpfit, warp_cache, text):
    folder, meta, key = warp_cache
    meta.write_text(text.format(key=key))
    assert "the .meta file beside it" in warpfit(folder, status=2).stderr
