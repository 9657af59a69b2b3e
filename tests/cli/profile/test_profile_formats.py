"""Each profiler's format, as written and as people save it. Figures are worked out by hand."""

import csv
import gzip
import io
import json
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def sample(fixtures, tmp_path):
    def find(name, more_sql=""):
        path = fixtures / "profiles" / name
        if path.suffix != ".sql":
            return path
        made = tmp_path / "a #%41.db"
        with closing(sqlite3.connect(made)) as database:
            database.executescript("PRAGMA page_size = 512;" + path.read_text() + more_sql)
        return made

    return find


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def codes(result):
    return {diagnostic["code"] for diagnostic in result["diagnostics"]}


def figures(row):
    return row["blocks_per_sm"], row["grid_size"], row["waves"], row["total_ns"]


TILE = ["ncu.txt", "ncu_details.csv", "ncu_raw.csv", "nsys.csv", "nsys.sql"]
# A V100 has 96 KiB for three blocks of 32,768 bytes, but only two of the 32,770 that are printed.
TILE_FIGURES = (3, 1536, 1536 / 240, 812_500)


@pytest.mark.parametrize("name", TILE)
def test_one_launch_in_each_nvidia_format(warpfit, sample, saved, name):
    path = sample(name)
    for file in path, saved(gzip.compress(path.read_bytes())):
        result = warpfit.json(file)
        (row,) = result["launches"]
        assert (row["demangled"], figures(row)) == ("tile(float *, int)", TILE_FIGURES)
        assert "secret" not in json.dumps(result)


@pytest.mark.parametrize("name", ["rocpd.sql", "rocprof.json", "v3_kernel_trace.csv"])
def test_one_launch_in_each_amd_format(warpfit, sample, name):
    """128 + 384 registers are one wave on each SIMD; 155,600 threads are 608 workgroups."""
    (row,) = warpfit.json(sample(name))["launches"]
    assert (row["demangled"], row["gpu"], row["registers"]) == ("gemm(float*)", "MI300X", 512)
    assert figures(row) == (1, 608, 2, 7000)
    assert ("dynamic_shared_bytes" in row["assumptions"]) == name.endswith(".csv")


@pytest.mark.parametrize("name", [*TILE[:4], "pytorch.json"])
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_as_saved_on_other_systems(warpfit, sample, saved, name, encoding, end):
    other = saved(sample(name).read_text().replace("\n", end).encode(encoding))
    expected = [figures(row) for row in warpfit.json("profile", sample(name))["launches"]]
    assert [figures(row) for row in warpfit.json("profile", other)["launches"]] == expected


@pytest.mark.parametrize("marks", [".,", " ,", "\u202f,", "'."])
def test_numbers_in_other_locales(warpfit, sample, saved, marks):
    head, rest = sample("ncu.txt").read_text().split("CC 7.0")
    text = head + "CC 7.0" + rest.translate(str.maketrans(",.", marks))
    (row,) = warpfit.json("profile", saved(text))["launches"]
    assert (figures(row), row["measured_occupancy"]) == (TILE_FIGURES, pytest.approx(0.3525))


def test_text_that_grep_coloured(warpfit, sample, saved):
    lines = sample("ncu.txt").read_text().splitlines()
    text = "".join(f"\x1b[01;31m\x1b[K{line}\x1b[m\x1b[K\n" for line in lines)
    assert figures(warpfit.json("profile", saved(text))["launches"][0]) == TILE_FIGURES


def test_a_rounded_size_is_still_rounded_on_another_gpu(warpfit, sample):
    # The T4's 64 KiB hold two blocks of 32,768 bytes, and one of any more.
    (row,) = warpfit.json("profile", sample("ncu.txt"), "--gpu", "t4")["launches"]
    assert "rounded_shared_bytes" in row["assumptions"]


def test_an_ambiguous_number_is_named(warpfit):
    text = "Duration us 1,536\nBlock Size 256\nRegisters Per Thread register/thread 32\n"
    assert "'1,536' is ambiguous" in warpfit("profile", "-", stdin=text, status=2).stderr
    assert warpfit.json("profile", "-", stdin=text + "Grid Size 1.024\n")["total_ns"] == 1536


def test_pastes_without_a_heading_take_the_gpu_from_the_flag(warpfit, sample):
    text = " ".join(sample("ncu.txt").read_text().split("CC 7.0")[1].split(" ")) * 2
    assert "unknown_gpu" in codes(warpfit.json("profile", "-", stdin=text))
    (row,) = warpfit.json("profile", "-", "--gpu", "v100", stdin=text)["launches"]
    assert (row["calls"], row["occupancy"], row["disagreement"]) == (2, 0.375, None)


def test_a_summary_counts_its_invocations(warpfit):
    text = """  Device 0, CC 8.6
    k(int) (32, 32, 1)x(32, 1, 1), Invocations 10
      Duration msecond 1.00 4.00 2.00
      Registers Per Thread register/thread 56.00 56.00 56.00
      Threads thread 32,768.00 32,768.00 32,768.00"""
    (row,) = warpfit.json("profile", "-", stdin=text)["launches"]
    assert (row["calls"], row["total_ns"], row["blocks_per_sm"]) == (10, 20_000_000, 16)


def test_rocm_grids_count_threads_or_blocks_by_the_call(warpfit, sample):
    result = warpfit.json(sample("pytorch_rocm.json"))
    rows = {
        row["name"]: (row["arch"], row["grid_size"], row["occupancy"]) for row in result["launches"]
    }
    assert rows == {
        "in_threads": ("gfx90a", 8, None),
        "in_blocks": ("gfx90a", 2000, None),
        "in_graph": ("gfx90a", None, None),
    }
    messages = {note["code"]: note["message"] for note in result["diagnostics"]}
    assert "1 launch (16.7% of the time)" in messages["unknown_launch"]
    assert "2 launches (83.3% of the time)" in messages["unknown_registers"]


@pytest.mark.parametrize(("gpu", "registers"), [("mi250x", [72, 16]), ("mi100", [36, 8])])
def test_halved_registers_are_doubled_only_where_they_are_impossible(
    warpfit, sample, gpu, registers
):
    result = warpfit.json("profile", sample("rocprof_v1.csv"), "--gpu", gpu)
    assert [row["registers"] for row in result["launches"]] == registers
    assert ("doubled_registers" in codes(result)) == (gpu == "mi250x")


def test_timestamps_that_a_spreadsheet_rounded_are_unknown(warpfit, sample, saved):
    text = sample("rocprof_v1.csv").read_text().replace("1000,9000", "8.1E+14,8.1E+14")
    result = warpfit.json("profile", saved(text.replace(",", ";")))
    assert (result["launch_count"], result["total_ns"]) == (2, 1000)
    assert {"rounded_times", "unknown_time"} <= codes(result)


def test_what_pytorch_leaves_unescaped_is_tolerated(warpfit, sample, saved):
    text = sample("pytorch.json").read_bytes().replace(b"/secret/", b"C:\\users\\x\xff\x01")
    assert warpfit.json("profile", saved(text))["launch_count"] == 6


@pytest.mark.parametrize("word", ["N/A", "inf", "-nan", "NaN"])
@pytest.mark.parametrize("category", ["kernel", "cpu_op"])
def test_a_word_that_json_lacks_is_tolerated(warpfit, sample, saved, word, category):
    event = (
        f'{{"ph": "X", "cat": "{category}", "name": "k", "id": {word}, "args": {{"a":{word}}}}},'
    )
    text = (
        sample("pytorch.json").read_text().replace('"traceEvents": [', f'"traceEvents": [{event}')
    )
    assert warpfit.json("profile", saved(text))["launch_count"] == 6 + (category == "kernel")


def test_such_words_at_any_place_in_a_long_trace(warpfit, saved):
    """After a list and after an escape, and across the seams between pieces."""
    event = '{"ph": "X", "cat": "kernel", "name": "k", "dur": 1, "args": {%s}}'
    members = '"grid": [2, 1, 1], "a": N/A, "b": "\\n%s", "c": N/A, "block": [64, 1, 1], "d": N/A'
    events = [event % (members % ("x" * (at % 1500))) for at in range(3000)]
    text = '{"traceEvents": [' + ', {"ph": "s", "id": N/A}, '.join(events) + "]}"
    (row,) = warpfit.json("profile", saved(text))["launches"]
    assert (row["calls"], row["grid_size"], row["block_dims"]) == (3000, 2, [64, 1, 1])


@pytest.mark.parametrize("indent", [None, 0, 3])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_trace_that_another_program_saved(warpfit, sample, saved, indent, sort_keys):
    path = sample("pytorch.json")
    text = json.dumps(json.loads(path.read_text()), indent=indent, sort_keys=sort_keys)
    assert launches_of(warpfit.json("profile", saved(text))) == launches_of(warpfit.json(path))


@pytest.mark.parametrize("category", ["KERNEL", " kernel ", "kernel."])
def test_a_kernel_is_one_however_its_category_is_spelt(warpfit, sample, saved, category):
    text = sample("pytorch.json").read_text().replace('"kernel"', f'"{category}"', 1)
    assert warpfit.json("profile", saved(text))["launch_count"] == 6


def test_spaces_from_a_web_page(warpfit, sample, saved):
    text = sample("ncu_details.csv").read_text().replace(" *, ", "\u00a0*,\u00a0", 1)
    (row,) = warpfit.json("profile", saved(text))["launches"]
    assert (row["demangled"], figures(row)) == ("tile(float *, int)", TILE_FIGURES)


def trace_with(name):
    """A kernel between two events of the CPU, which are passed over."""
    other = '{"ph": "X", "cat": "cpu_op", "name": "%s", "args": {"dims": [[1, 2], []]}}' % name  # noqa: UP031
    kernel = '{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 1}'
    return f'{{"traceEvents": [{other}, {kernel}, {other}, {kernel}]}}'


@pytest.mark.parametrize("name", ["}]", "{[", r"a\"}", r"\\", r"\\\"[", "|_~^", "é}"])
def test_what_is_inside_a_skipped_string_is_not_structure(warpfit, saved, name):
    for padding in range(8):
        assert warpfit.json("profile", saved(trace_with(" " * padding + name)))["launch_count"] == 2


@pytest.mark.parametrize("name", ['a"b', "a\0\0b", "C:\\"])
def test_damage_in_a_skipped_event_hides_no_kernel(warpfit, saved, name):
    text = " " * 600 + trace_with(name)
    assert "not valid JSON" in warpfit("profile", saved(text), status=2).stderr


def test_names_survive_the_seams_between_pieces(warpfit, saved):
    name = 'é"\\€' * 100
    events = [{"ph": "X", "cat": "kernel", "name": name, "ts": at, "dur": 1} for at in range(700)]
    text = json.dumps({"traceEvents": events}, ensure_ascii=False).encode()
    both = gzip.compress(text[:9999]) + gzip.compress(text[9999:])
    (row,) = warpfit.json("profile", saved(both))["launches"]
    assert (row["name"], row["calls"]) == (name, 700)


FIGURES = ("demangled", "arch", "grid_size", "block_size", "registers", "total_ns")
FIGURES += ("static_shared_bytes", "dynamic_shared_bytes", "sm_count", "measured_occupancy")
JSON = ["pytorch.json", "pytorch_rocm.json", "rocprof.json"]
TEXT = [*TILE[:4], "rocprof_v1.csv", "v3_kernel_trace.csv"]


def unrefused_cuts(warpfit, folder, whole):
    """The results by length, for the cuts that give status 0. One run finds which those may be."""
    names = [str(length) for length in range(len(whole) + 1)]
    for name in names:
        (folder / name).write_bytes(whole[: int(name)])
    found = warpfit.json("profile", *names, cwd=folder, status=2)["diagnostics"]
    refused = {item["file"] for item in found if item["severity"] == "error"}
    return {int(name): warpfit.json("profile", folder / name) for name in {*names} - refused}


def launches_of(result):
    return [[row[name] for name in FIGURES] for row in result["launches"]]


@pytest.mark.parametrize("name", [*JSON, "nsys.sql", "rocpd.sql", "nsys.csv.gz"])
def test_no_cut_passes_where_the_format_has_an_end(warpfit, sample, tmp_path, name):
    whole = sample(name.removesuffix(".gz")).read_bytes()
    whole = gzip.compress(whole) if name.endswith(".gz") else whole.removesuffix(b"\n")
    assert list(unrefused_cuts(warpfit, tmp_path, whole)) == [len(whole)]


@pytest.mark.parametrize("name", TEXT)
def test_text_cut_at_any_length_is_refused_or_is_a_shorter_whole(warpfit, sample, tmp_path, name):
    whole = sample(name).read_bytes()
    cuts = unrefused_cuts(warpfit, tmp_path, whole)
    assert len(whole) in cuts
    for length, result in cuts.items():
        # It reads as if its last line were whole. In text that is no table, as if that were absent.
        ends = [whole.index(b"\n", length - 1) + 1]
        ends += [whole.rfind(b"\n", 0, length) + 1] * name.endswith(".txt")
        wholes = [launches_of(cuts[end]) for end in ends if end in cuts]
        assert launches_of(result) in wholes, whole[:length]


@pytest.mark.parametrize("name", ["ncu.txt", "ncu_details.csv", "nsys.csv"])
@pytest.mark.parametrize(
    "prefix", ["2025-01-01T00:00:00.1234567Z ", "0: ", "[1,0]<stdout>:", "[3] ", "[rank0]:"]
)
def test_behind_a_prefix_of_ci_or_a_launcher(warpfit, sample, saved, name, prefix):
    text = "".join(prefix + line for line in sample(name).read_text().splitlines(True))
    (row,) = warpfit.json("profile", saved(text))["launches"]
    assert (row["demangled"], figures(row)) == ("tile(float *, int)", TILE_FIGURES)


def test_ranks_that_mix_their_lines(warpfit, sample, saved):
    lines = sample("ncu.txt").read_text().splitlines(True)
    text = "".join(
        f"0: {line}1: {line.replace(' 32' + chr(10), ' 40' + chr(10))}" for line in lines
    )
    rows = warpfit.json("profile", saved(text))["launches"]
    assert sorted((row["registers"], figures(row)) for row in rows) == [
        (32, TILE_FIGURES),
        (40, TILE_FIGURES),
    ]


def test_a_table_that_a_spreadsheet_loaded_into_one_column(warpfit, sample, saved):
    text = io.StringIO()
    lines = sample("nsys.csv").read_text().splitlines()
    csv.writer(text, delimiter=";").writerows([line] for line in lines)
    (row,) = warpfit.json("profile", saved(text.getvalue()))["launches"]
    assert figures(row) == TILE_FIGURES


@pytest.mark.parametrize(
    "row",
    [
        "2;k;0;1024;256;0;8;32;9000;10000",
        "2,k(int, int),0,1024,256,0,8,32,9000,10000",
        "2,k,0,1024,#VALUE!,0,8,32,9000,10000",
        "2,k,0,1024,256,0,8",
        "2,k,0,1.02E+03,256,0,8,32,9000,10000",
        "Total,,,2048,512,0,44,64,10000,19000",
    ],
)
def test_a_row_that_is_not_read_is_counted(warpfit, sample, saved, row):
    path = saved(sample("rocprof_v1.csv").read_text() + f"{row}\n" * 2)
    assert "2 rows could not be read, the first at line 4" in warpfit(path, status=2).stderr


def test_timestamps_that_a_spreadsheet_cut_to_15_digits(warpfit, sample, saved):
    text = sample("rocprof_v1.csv").read_text().split('1,"copy')[0]
    path = saved(text.replace("1000,9000", "1712345678901230000,1712345678901240000"))
    result = warpfit.json(path)
    assert (result["total_ns"], "rounded_times" in codes(result)) == (None, True)


def test_an_unreadable_capability_is_not_taken_from_the_flag(warpfit, sample, saved):
    path = saved(sample("ncu_details.csv").read_text().replace('"7.0"', '"07. Jan"'))
    result = warpfit.json("profile", path, "--gpu", "v100", status=2)
    assert "damaged" in codes(result)
    assert result["launches"][0]["recorded_occupancy"] is None


def test_an_error_of_the_profiler_is_no_pass(warpfit, sample, saved):
    path = saved(sample("ncu.txt").read_text() + "==ERROR== LaunchFailed\n")
    assert "LaunchFailed" in warpfit("profile", path, status=2).stderr


def test_launches_in_text_before_a_csv_do_not_drop_out_silently(warpfit, sample, saved):
    both = saved(sample("ncu.txt").read_text() + sample("ncu_raw.csv").read_text())
    assert "separate files" in warpfit("profile", both, status=2).stderr


def test_what_the_program_printed_is_not_read(warpfit, sample):
    path = sample("nsys.sql", f"INSERT INTO StringIds VALUES (4, '{'step done ' * 150_000}');")
    assert figures(warpfit.json(path)["launches"][0]) == TILE_FIGURES


def test_the_csv_of_rocpd_has_the_whole_lds(warpfit, sample, saved):
    text = sample("v3_kernel_trace.csv").read_text().replace('"Kind"', '"Guid"')
    (row,) = warpfit.json("profile", saved(text), "--gpu", "mi300x")["launches"]
    assert (row["shared_is_sum"], row["dynamic_shared_bytes"]) == (True, 1024)


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE dispatch_0a1b RENAME vgpr_count TO arch_vgpr_count;"
        "ALTER TABLE dispatch_0a1b RENAME agent_abs_index TO agent_absolute_index;",
        "ALTER TABLE dispatch_0a1b DROP vgpr_count;"
        "ALTER TABLE rocpd_info_kernel_symbol ADD arch_vgpr_count DEFAULT 128;"
        "ALTER TABLE rocpd_info_kernel_symbol ADD accum_vgpr_count DEFAULT 384;",
    ],
    ids=["renamed", "in_the_symbols"],
)
def test_other_schemas_of_rocpd(warpfit, sample, change):
    (row,) = warpfit.json(sample("rocpd.sql", change))["launches"]
    assert (row["gpu"], row["registers"], figures(row)) == ("MI300X", 512, (1, 608, 2, 7000))


@pytest.mark.parametrize(
    "name", ["pytorch.json", "rocprof.json", "nsys.csv", "ncu_raw.csv", "nsys.sql"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_cut_file(warpfit, sample, saved, name, pack):
    whole = pack(sample(name).read_bytes())
    result = warpfit("profile", saved(whole[:-12]), status=2)
    assert "cut short" in result.stderr
    assert "secret" not in result.stderr + result.stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"traceEvents": []}', "no kernel launches"),
        ('{"kernels": []}', "JSON of another kind"),
        ("", "empty"),
        (b"NVR\0....", "ncu --import"),
        ("NVIDIA Tegra Profiler Report 2", "nsys export --type sqlite"),
        ('{"a": ' + "[" * 300, "nest at most"),
        ("==7== NVPROF is profiling process 7\n==7== Profiling result:\n", "nvprof"),
        (b"\n\x90\x01\x12\x0d/device:GPU:0\0", "JAX"),
        ('{"traceEvents": [{"ph": "X", "args": {"kernel_details": "regs:32"}}]}', "JAX"),
        ('{"traceEvents": [{"ph": "X", "args": {"BeginNs": "5"}}]}', "results.csv"),
        (" Start (ns)  Duration (ns)  GrdX  Reg/Trd  Name\n", "-f csv:mem=B"),
        (
            '{"traceEvents": [{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel"}]}',
            "GPU's side was not traced",
        ),
        ("Time (%),Total Time (ns),Instances,Name\n", "cuda_gpu_trace"),
    ],
)
def test_what_is_not_a_profile(warpfit, saved, content, message):
    assert message in warpfit("profile", saved(content), status=2).stderr


def test_a_database_of_another_kind(warpfit, sample):
    path = sample("rocpd.sql", "DROP TABLE rocpd_metadata;")
    assert "database of another kind" in warpfit(path, status=2).stderr


@pytest.mark.parametrize(
    "rows",
    [
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS name FROM n",
        "SELECT count(*) AS name FROM " + ", ".join(f"rocpd_info_agent t{i}" for i in range(60)),
    ],
)
def test_a_view_without_end_is_refused(warpfit, sample, rows):
    path = sample("rocpd.sql", f"DROP VIEW kernels; CREATE VIEW kernels AS {rows};")
    assert "far more work" in warpfit(path, status=2).stderr


def test_a_database_is_left_as_it_was(warpfit, sample):
    path = sample("nsys.sql", "PRAGMA journal_mode = WAL;")
    before = path.read_bytes()
    warpfit(path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
