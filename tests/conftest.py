"""Fixtures for every pytest folder, and no silent skips in CI."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from common.command import Warpfit

ROOT = Path(__file__).resolve().parent.parent
LONGEST_VALUE = 200
LONGEST_ID = 4096


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    """Fail a skipped test in CI, where every tool is installed."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI may not skip: {report.longrepr}"


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Refuse a long test id. pytest puts it in the environment, whose size Linux limits."""
    for item in items:
        if len(item.nodeid) > LONGEST_ID:
            raise pytest.UsageError(f"{item.nodeid[:200]}...: give this case a short id")


def pytest_make_parametrize_id(val: object) -> str | None:
    """A long text or bytes value is named by its start and its length."""
    if isinstance(val, (str, bytes)) and len(val) > LONGEST_VALUE:
        return f"{val[:40]!a}+{len(val) - 40}"
    return None


@pytest.fixture(scope="session")
def root() -> Path:
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def fixtures() -> Path:
    """The folder of committed binaries."""
    return ROOT / "tests" / "fixtures"


@pytest.fixture(scope="session")
def require_tool() -> Callable[[str], str]:
    """Find a program on PATH or in the CUDA toolkit, or else skip the test."""

    def find(name: str) -> str:
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
        path = shutil.which(name) or shutil.which(name, path=toolkit)
        if path is None:
            pytest.skip(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def compile_cuda(
    require_tool: Callable[[str], str], tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., Path]:
    """Give a source text to nvcc, with the name of its output and flags."""

    def build(source: str, output: str, *flags: str) -> Path:
        folder = tmp_path_factory.mktemp("nvcc")
        (folder / "k.cu").write_text(source)
        command = [require_tool("nvcc"), *flags, "k.cu", "-o", output]
        subprocess.run(command, cwd=folder, check=True)
        return folder / output

    return build


@pytest.fixture(scope="session")
def warpfit(root: Path) -> Warpfit:
    """The command named by $WARPFIT, or else build/warpfit."""
    path = Path(os.environ.get("WARPFIT", root / "build" / "warpfit")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: build it, or set WARPFIT")
    return Warpfit(path)
