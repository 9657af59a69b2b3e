"""Includes point one way, shared code names no vendor, and public headers stand alone."""

import re
from collections import Counter
from pathlib import Path

import pytest

# The folders of src/. Each may include the headers of those before it.
LAYERS = [
    "os",
    "support",
    "io",
    "names",
    "core",
    "vendor",
    "gpu",
    "read",
    "tools",
    "policy",
    "launch",
    "plan",
    "load",
    "compare",
    "diagnose",
    "profile",
    "sweep",
    "render",
    "views",
    "command",
]
NEVER = {"plan": {"read", "tools"}, "policy": {"read", "tools"}}
FRONT_ENDS = {"cli", "python", "web"}
MOST_FILES = 22

# What every system has: C++'s own headers, which have no ending, and these libraries.
PORTABLE = re.compile(
    r"[a-z_]+|(?:warpfit|fmt|rapidjson|re2|toml\+\+|CLI|llvm|Zydis)/.*|warpfit_\w+\.hpp"
    r"|(?:archive|archive_entry|libdeflate|lz4"
    r"|sqlite3|utf8proc|zlib|zstd|zstd_errors)\.h"
)

# Where a vendor's own code is. The rest of src/, and cli/, is shared.
VENDORS_OWN = re.compile(r"src/(vendor|tools|diagnose|read/nvidia|read/amd|read/log|read/profile)/")
# Shared files that tell whose bytes they are, and hand them to that vendor's reader.
RECOGNISERS = {"formats.cpp", "bitcode.cpp", "host.cpp"}
# Shared tables, whose rows may hold a vendor.
ROW = re.compile(r'\.vendor = Vendor::\w+|\{"nvidia", "amd"\}')
VENDOR = re.compile(
    r'Vendor::\w|(?:nvidia|amd)(?:::|_)|_(?:nvidia|amd)\b|(?:Nvidia|Amd)\w|"vendor/\w+/'
    r'|"(?:nvidia|amd|NVIDIA|AMD|sm_\d*[af]?|gfx\w*|LDS)"'
)


def includes(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', path.read_text(), re.MULTILINE)


def sources(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.[ch]pp"))


def upward_includes(folder: Path) -> list[str]:
    later = LAYERS[LAYERS.index(folder.name) :]
    forbidden = {*later, *FRONT_ENDS, "..", *NEVER.get(folder.name, ())}
    return [
        f"{path.name} includes {name}"
        for path in sources(folder)
        for name in includes(path)
        if "/" in name and name.split("/")[0] in forbidden - {folder.name}
    ]


def test_every_folder_has_a_layer(root: Path) -> None:
    assert {path.name for path in (root / "src").iterdir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_includes_point_downwards(root: Path, layer: str) -> None:
    assert upward_includes(root / "src" / layer) == []


def test_an_include_across_layers_is_caught(tmp_path: Path) -> None:
    folder = tmp_path / "plan"
    folder.mkdir()
    (folder / "plan.cpp").write_text('#include "core/names.hpp"\n#include "read/elf.hpp"\n')
    assert upward_includes(folder) == ["plan.cpp includes read/elf.hpp"]


def system_includes(root):
    """Outside the folders that implement os/ for one system. Quotes hide no system header."""
    return [
        f"{path.name} includes {name}"
        for path in sources(root / "src") + sources(root / "cli")
        if path.parent.parent != root / "src" / "os"
        for name in includes(path)
        if not PORTABLE.fullmatch(name)
        and not (root / "src" / name).is_file()
        and not (path.parent / name).is_file()
    ]


def test_only_os_includes_system_headers(root):
    assert system_includes(root) == []


def test_only_os_hands_paths_to_the_standard_library(root):
    """On Windows, that would read them in a code page and not as UTF-8."""
    users = {
        str(path.relative_to(root))
        for path in sources(root / "src") + sources(root / "cli")
        if {"filesystem", "fstream"} & set(includes(path))
    }
    assert users
    assert {name for name in users if not name.startswith("src/os/")} == set()


@pytest.mark.parametrize("name", ["<unistd.h>", "<sys/stat.h>", "<windows.h>", '"dlfcn.h"'])
@pytest.mark.parametrize("place", ["cli/a.cpp", "src/io/a.cpp", "src/os/a.hpp"])
def test_a_system_header_is_caught(tmp_path, place, name):
    for path in (tmp_path / place, tmp_path / "src/os/posix/b.cpp"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#include <vector>\n#include <zlib.h>\n#include {name}\n")
    assert system_includes(tmp_path) == [f"{Path(place).name} includes {name[1:-1]}"]


def vendor_lines(text):
    code = (ROW.sub("", line.split("//")[0]) for line in text.splitlines())
    return [line.strip() for line in code if VENDOR.search(line)]


def test_shared_code_never_asks_which_vendor(root):
    found = [
        f"{path.name}: {line}"
        for path in sources(root / "src") + sources(root / "cli")
        if not VENDORS_OWN.match(str(path.relative_to(root))) and path.name not in RECOGNISERS
        for line in vendor_lines(path.read_text())
    ]
    assert found == []


@pytest.mark.parametrize(
    "line",
    [
        "return kernel.vendor == Vendor::amd ? a : b;",
        "if (std::holds_alternative<nvidia::Architecture>(gpu.limits)) {",
        'if (arch.starts_with("gfx")) {',
        'if (name_of(gpu.vendor()) == "amd") {',
        "if (parse_nvidia_target(arch)) {",
        "if constexpr (std::same_as<Model, AmdModel>) {",
        '#include "vendor/amd/backend.hpp"',
    ],
)
def test_a_branch_on_the_vendor_is_caught(line):
    assert vendor_lines(f"int x; // Vendor::amd\n{line}\n") == [line]


def test_no_folder_is_crowded(root):
    sizes = Counter(path.parent for path in (root / "src").rglob("*.cpp"))
    assert {folder.name: size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_the_model_includes_only_itself(root: Path) -> None:
    headers = sources(root / "include" / "warpfit" / "model")
    assert headers
    for header in headers:
        assert set(includes(header)) <= {sibling.name for sibling in headers}, header.name


def test_public_headers_include_only_each_other_and_the_standard_library(root: Path) -> None:
    allowed = re.compile(r"warpfit/.*|[a-z_]+")
    for header in sources(root / "include"):
        foreign = [
            name
            for name in includes(header)
            if not allowed.fullmatch(name) and not (header.parent / name).exists()
        ]
        if header.name == "device.hpp":
            foreign = [name for name in foreign if not name.startswith("cuda")]
        assert foreign == [], header.name
