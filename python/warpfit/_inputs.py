"""Paths, bytes, text, Triton kernels and profilers, in the one form that the C++ takes."""

from __future__ import annotations

import json
import os
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from warpfit._errors import Error


class TritonKernel(Protocol):
    """What `triton.compile`, a kernel's `warmup` and a launch return."""

    @property
    def asm(self) -> Mapping[str, Any]: ...
    @property
    def metadata(self) -> Any: ...


class TorchProfiler(Protocol):
    """What `with torch.profiler.profile() as profiler` gives."""

    def export_chrome_trace(self, path: str, /) -> object: ...


OneInput: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | TritonKernel
Inputs: TypeAlias = OneInput | Iterable[OneInput]


class Input(NamedTuple):
    name: bytes
    contents: memoryview | None = None
    metadata: bytes = b""
    report: object = None
    """The answer of a `Report`, which takes the place of the contents."""


def _triton_input(kernel: TritonKernel) -> Input:
    kind = next((kind for kind in ("cubin", "hsaco") if kind in kernel.asm), None)
    if kind is None:
        raise TypeError("this Triton kernel has neither a cubin nor an hsaco")
    metadata = kernel.metadata
    fields = metadata if isinstance(metadata, Mapping) else _fields(metadata)
    # The JSON that Triton's cache would hold, so that one reader serves both.
    plain = {name: _fields(value) if name == "target" else value for name, value in fields.items()}
    text = json.dumps(plain, default=str)
    name = f"{fields.get('name', 'kernel')}.{kind}"
    return Input(name.encode(), memoryview(kernel.asm[kind]), text.encode())


# PyTorch exports each trace once. A scheduled profiler has a new `profiler` for each cycle.
_traces: weakref.WeakKeyDictionary[object, bytes] = weakref.WeakKeyDictionary()


def _trace_input(profiler: TorchProfiler) -> Input:
    cycle = getattr(profiler, "profiler", None) or profiler
    if cycle not in _traces:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trace.json")
            try:
                profiler.export_chrome_trace(str(path))
                _traces[cycle] = path.read_bytes()
            except (AssertionError, AttributeError, OSError, RuntimeError) as error:
                raise Error(
                    f"the profiler gave no trace ({error}). It must have stopped; "
                    "if its trace has been exported already, give that file"
                ) from error
    return Input(b"<torch.profiler>", memoryview(_traces[cycle]))


def _fields(value: Any) -> Any:
    return value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", value)


def _buffer(value: Any) -> memoryview | None:
    try:
        view = memoryview(value)
    except TypeError:
        return None
    return view if view.c_contiguous else memoryview(view.tobytes())


def _is_text(value: str) -> bool:
    """PTX or a compiler's log, and not the name of a file."""
    shaped = "\n" in value.strip() or re.search(r"\.version\s+\d+\.\d+\s+\.target\s", value)
    return bool(shaped) and not os.path.lexists(value)


def _flatten(value: Any, reports: bool) -> Iterator[Input]:
    if isinstance(value, str) and _is_text(value):
        yield Input(b"<text>", memoryview(value.encode(errors="surrogateescape")))
    elif isinstance(value, str | os.PathLike):
        path = os.fsencode(value)
        if b"\0" in path:
            raise ValueError("embedded null byte in a path; pass a file's contents as bytes")
        yield Input(path)
    elif hasattr(value, "asm") and hasattr(value, "metadata"):
        yield _triton_input(value)
    elif hasattr(value, "export_chrome_trace"):
        yield _trace_input(value)
    elif hasattr(value, "_as_input"):
        if not reports:
            raise TypeError("only diff() and check() take a report; give this one the files")
        yield value._as_input()
    elif (view := _buffer(value)) is not None:
        yield Input(b"<bytes>", view)
    elif isinstance(value, Iterable) and not hasattr(value, "read"):
        for item in value:
            yield from _flatten(item, reports)
    else:
        raise TypeError(
            "an input must be a path, bytes, PTX or a compiled Triton kernel, "
            f"not {type(value).__name__}"
        )


def inputs_from(value: object, *, reports: bool = False) -> list[Input]:
    return list(_flatten(value, reports))
