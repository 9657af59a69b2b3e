"""tar, compressed files, conda and Debian packages, images and CuPy's cache."""

import bz2
import gzip
import lzma
import random
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest

from common.archives import Link, digest, docker_files, oci_files, tar_of, zip_of

MIB = 2**20


def zstd(data, window_log=21):
    """A frame of raw blocks (RFC 8878)."""
    blocks = [data[at : at + 2**16] for at in range(0, len(data), 2**16)]
    return bytes([0x28, 0xB5, 0x2F, 0xFD, 0, (window_log - 10) << 3]) + b"".join(
        (len(block) << 3 | (index == len(blocks) - 1)).to_bytes(3, "little") + block
        for index, block in enumerate(blocks)
    )


CODECS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd}


@pytest.fixture(scope="module")
def code(fixtures):
    return (fixtures / "nvidia/small_12.8_sm_86.cubin").read_bytes()


@pytest.fixture
def read(warpfit, tmp_path):
    """The files that kernels come from, and the errors' codes, for files written to a folder."""

    def run(files, *flags, name=None, status=0):
        for path, data in files.items():
            (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / path).write_bytes(data)
        name = name or next(iter(files))
        report = warpfit.json("report", name, *flags, cwd=tmp_path / "in", status=status)
        errors = [item["code"] for item in report["diagnostics"] if item["severity"] == "error"]
        return sorted({kernel["file"] for kernel in report["kernels"]}), errors

    return run


@pytest.mark.parametrize("codec", CODECS)
def test_each_codec_alone_and_around_tar(read, code, codec):
    pack = CODECS[codec]
    files = {"k.so.x": pack(code), "a.x": pack(tar_of({"./README": b"hi", "./lib/k.so": code}))}
    assert read(files, name=".") == (["./a.x!lib/k.so", "./k.so.x"], [])


@pytest.mark.parametrize("dialect", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
def test_long_and_accented_paths(read, code, dialect):
    path = "é核" * 16 + "/" + "k" * 90
    assert read({"a.tar": tar_of({path: code}, "", dialect)}) == ([f"a.tar!{path}"], [])


def test_joined_gzip_members(read, code):
    data = tar_of({"k": code})
    assert read({"a": gzip.compress(data[:700]) + gzip.compress(data[700:])}) == (["a!k"], [])


@pytest.mark.parametrize("codec", ["", *CODECS])
def test_a_cut_archive_is_named_and_the_rest_is_read(read, code, codec):
    data = tar_of({"first": code, "noise": random.Random(0).randbytes(2 * MIB), "last": code})
    data = CODECS.get(codec, bytes)(data)
    assert read({"a": data[: len(data) * 3 // 4]}, status=2) == (["a!first"], ["damaged"])


def test_a_tar_cut_between_members(read, code):
    data = tar_of({"first": code, "last": code})
    cut = data[: data.index(b"last\0")]
    assert read({"a.tar": cut}, status=2) == (["a.tar!first"], ["damaged"])


def test_a_damaged_header_loses_only_its_member(read, code):
    data = tar_of({"first": code, "second": code, "third": code}).replace(b"second\0", b"Second\0")
    assert read({"a": data}, status=2) == (["a!first", "a!third"], ["bad_checksum"])


@pytest.mark.parametrize("inside", [lambda code: tar_of({"k": code}), bytes, lambda _: b"\0other"])
def test_a_bad_gzip_checksum(read, code, inside):
    data = bytearray(gzip.compress(inside(code)))
    data[-6] ^= 1
    assert read({"a.gz": data, "good": code}, name=".", status=2)[1] == ["bad_checksum"]


def test_a_damaged_member_does_not_end_its_archive(read, code):
    data = tar_of({"bad.gz": gzip.compress(code)[:200], "good": code}, "gz")
    assert read({"a": data}, status=2) == (["a!good"], ["damaged"])


@pytest.mark.parametrize("compression", ["", "gz"])
def test_links_lead_nowhere(read, code, tmp_path, compression):
    (tmp_path / "outside").write_bytes(code)
    links = {"a": Link(str(tmp_path / "outside")), "b": Link("../outside", hard=True)}
    data = tar_of({**links, "../k": code}, compression)
    assert read({"t": data}) == (["t!../k"], [])
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in", "outside", "t"]


@pytest.mark.parametrize("wrap", [gzip.compress, lzma.compress, lambda x: tar_of({"m": x}, "gz")])
def test_nesting_is_limited(read, code, wrap):
    for _ in range(8):
        code = wrap(code)
    assert read({"eight": code})[1] == []
    assert read({"nine": wrap(code)}, status=2)[1] == ["limit_exceeded"]


def test_expansion_is_limited_through_every_level(read, code):
    bomb = gzip.compress(gzip.compress(tar_of({"k": code, "zeros": bytes(32 * MIB)})))
    assert read({"a": tar_of({"b": bomb}, "gz")}, status=2)[1] == ["limit_exceeded"]


@pytest.mark.parametrize("magic", [b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"\xed\xab\xee\xdb"])
def test_an_archive_that_is_not_read_is_named(read, code, magic):
    files = {"a": magic + bytes(99), "k": code}
    assert read(files, name=".", status=2) == (["./k"], ["unsupported"])
    assert read({"t": tar_of(files, "gz")}, status=2) == (["t!k"], ["unsupported"])
    assert read({"t": tar_of(files, "gz")}, "--exclude", "!a$") == (["t!k"], [])


@pytest.mark.parametrize("compression", ["", "gz"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_triton_cache_reads_as_its_folder(warpfit, fixtures, tmp_path, compression, order):
    cache = fixtures / "shipped/triton"
    paths = sorted(path for path in cache.rglob("*") if path.is_file())[::order]
    data = tar_of({str(path.relative_to(cache)): path.read_bytes() for path in paths}, compression)
    (tmp_path / "cache").write_bytes(data)

    def verdicts(path):
        gpus = warpfit.json("fits", path, status=1)["gpus"]
        return [(gpu["code"], gpu["loads"], len(gpu["unlaunchable"])) for gpu in gpus]

    assert verdicts(tmp_path / "cache") == verdicts(cache)


def test_a_pipe_is_read_as_it_passes(warpfit, code):
    command = [warpfit.path, "fits", "-", "--gpu", "rtx3090"]
    for data in (code, tar_of(docker_files([{"k": code}]), "gz")):
        assert subprocess.run(command, input=data, capture_output=True, check=False).returncode == 0


def test_conda_and_debian_packages(warpfit, code, tmp_path):
    info = {"info/index.json": b'{"name": "one"}'}
    parts = {"info-one.tar.zst": zstd(tar_of(info)), "pkg-one.tar.zst": zstd(tar_of({"k": code}))}
    (tmp_path / "a.conda").write_bytes(zip_of(parts, zipfile.ZIP_STORED))
    info = {"info/index.json": b'{"name": "two"}'}
    (tmp_path / "b.tar.bz2").write_bytes(tar_of({**info, "k": code}, "bz2"))
    members = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar_of({"./control": b"Package: three\nVersion: 1\n"}, "gz"),
        "data.tar.xz": tar_of({"./usr/lib/k": code}, "xz"),
    }
    (tmp_path / "c.deb").write_bytes(
        b"!<arch>\n"
        + b"".join(
            f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
            for name, data in members.items()
        )
    )
    (gpu,) = warpfit.json("fits", tmp_path, "--gpu", "rtx3090")["gpus"]
    assert [library["package"] for library in gpu["libraries"]] == ["one", "two", "three"]


def image_as(form, layers):
    if form == "folder":
        return {f"img/{path}": data for path, data in oci_files(layers).items()}
    files = oci_files(layers) if form == "oci" else docker_files(layers)
    return {"img": tar_of(files, "gz" if form == "docker.gz" else "")}


@pytest.mark.parametrize("form", ["docker", "docker.gz", "oci", "folder"])
def test_layers_apply_in_order(read, code, form):
    paths = ["kept", "removed", "replaced", "gone/k", "gone2/k", "opaque/k", "now_a_link/k", "back"]
    first = {**dict.fromkeys(paths, code), "broken": code[:999], "twin": code}
    first["other_name"] = Link("twin", hard=True)
    second = dict.fromkeys([".wh.removed", ".wh.gone", ".wh.back", ".wh.broken", ".wh.twin"], b"")
    second |= {"replaced": b"text", "now_a_link": Link("x"), "gone2/": b"", "opaque/new": code}
    second["opaque/.wh..wh..opq"] = b""
    seen = ["back", "gone2/k", "kept", "opaque/new", "other_name"]
    found = read(image_as(form, [first, {}, second, {"back": code}]), name="img")
    assert found == ([f"img!{path}" for path in seen], [])


def test_a_layer_that_is_absent_or_no_longer_used(read, code):
    files = oci_files([{"a": code}, {"b": code}])
    stale = tar_of({"stale": code})
    files[f"blobs/sha256/{digest(stale)}"] = stale
    del files["blobs/sha256/" + digest(gzip.compress(tar_of({"b": code}), mtime=0))]
    assert read({"img": tar_of(files)}, status=2) == (["img!a"], ["missing_layer"])


@pytest.mark.parametrize("outer", ["", "gz", "folder"])
@pytest.mark.parametrize("form", ["docker", "oci"])
@pytest.mark.parametrize("zeroed", [False, True])
def test_a_layer_that_does_not_match_its_digest(read, code, outer, form, zeroed):
    files = (oci_files if form == "oci" else docker_files)([{"k": code, "note": b"right"}])
    layer = max(files, key=lambda path: len(files[path]))
    other = tar_of({"k": code, "note": b"wrong"}, "gz" if form == "oci" else "")
    files[layer] = bytes(len(other)) if zeroed else other
    files = {f"img/{path}": data for path, data in files.items()}
    given = files if outer == "folder" else {"img": tar_of(files, outer)}
    assert "bad_checksum" in read(given, name="img", status=2)[1]


@pytest.mark.parametrize(("window_log", "errors"), [(31, []), (32, ["limit_exceeded"])])
def test_a_long_zstd_window(read, code, window_log, errors):
    found = read({"a": zstd(tar_of({"k": code}), window_log)}, status=2 if errors else 0)
    assert found == ([] if errors else ["a!k"], errors)


def test_several_images_keep_their_layers_names(read, code):
    files = oci_files([{"k": code}], [{"k": code}, {".wh.k": b"", "other": code}])
    found, _ = read({"img": tar_of(files)})
    assert sorted(name.split("!")[2] for name in found) == ["k", "other"]


def test_exclude_sees_the_names_that_are_shown(read, code):
    image = image_as("oci", [{"usr/k": code, "opt/k": code}])
    assert read(image, "--exclude", "^img!opt/", "--exclude", "[0-9]") == (["img!usr/k"], [])
    assert read(image, "--exclude", "/k", status=2) == ([], ["no_gpu_code"])


@pytest.mark.parametrize("dropped", [0, 1])
def test_cupy_cache(read, code, dropped):
    assert read({"k.cubin": b"0123456789" * 4 + code[: len(code) - dropped]}) == (["k.cubin"], [])


def host_library(data, section):
    """An ELF file with one section of data."""
    names = b"\0" + section + b"\0"
    table = 64 + len(data) + len(names)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 3, 62, 1, 0, 0, table, 0, 64, 0, 0, 64, 3, 2
    )
    rows = struct.pack("<IIQQQQ24x", 1, 1, 2, 0, 64, len(data))
    rows += struct.pack("<IIQQQQ24x", 0, 3, 0, 0, 64 + len(data), len(names))
    return header + data + names + bytes(64) + rows


def test_large_zip_members(read, code, fixtures):
    """Each is looked through as a stream before it is held."""
    padding = bytes(17 * MIB)
    bundle = (fixtures / "shipped/triton/add_gfx942/add.hsaco").read_bytes()
    label = b"hipv4-amdgcn-amd-amdhsa--gfx942"
    head = (
        b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<QQQQ", 1, 99, len(bundle), len(label)) + label
    )
    members = {
        "cpu.so": host_library(padding, b".rodata"),
        "across.so": host_library(bytes(18 * MIB - 66) + code, b".rodata"),
        "hip.so": host_library(head.ljust(99, b"\0") + bundle + padding, b".hip_fatbin"),
        "inner.tar": tar_of({"weights": padding, "k": code}),
    }
    found = ["w!across.so", "w!hip.so", "w!inner.tar!k"]
    assert read({"w": zip_of(members)}) == (found, [])


@pytest.mark.parametrize("empty_blocks", [0, 500_000])
def test_a_large_member_may_end_in_more_bytes_than_it_gives(read, code, empty_blocks):
    """Inflating it in place would overwrite that end before it is read."""
    library = host_library(bytes(17 * MIB) + code, b".rodata")
    packer = zlib.compressobj(1, wbits=-15)
    packed = packer.compress(library) + packer.flush(zlib.Z_SYNC_FLUSH)
    packed += b"\0\0\0\xff\xff" * empty_blocks + packer.flush()
    data = bytearray(zip_of({"a.so": packed}, zipfile.ZIP_STORED))
    for method in (8, data.rindex(b"PK\1\2") + 10):
        struct.pack_into("<H", data, method, zipfile.ZIP_DEFLATED)
        struct.pack_into("<III", data, method + 6, zlib.crc32(library), len(packed), len(library))
    assert read({"w": data}) == (["w!a.so"], [])


@pytest.mark.parametrize("start", [b"", b"!<arch>\n"])
def test_a_large_member_is_checked_whether_or_not_it_is_held(read, start):
    data = bytearray(zip_of({"m": start + bytes(17 * MIB)}))
    data[data.rindex(b"PK\1\2") + 16] ^= 1
    assert read({"w": data}, status=2)[1] == ["bad_checksum"]
