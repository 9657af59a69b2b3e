# The attributes come from _fields.pyi, which scripts/generate writes.

from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from typing_extensions import Unpack

from warpfit._fields import (
    CauseFields,
    Diagnostic,
    ExplanationFields,
    GpuFields,
    IdentityFields,
    Limits,
    PlanFields,
    ResourceFields,
)
from warpfit._inputs import Input
from warpfit._keywords import CalcOptions, Launch
from warpfit._options import GpuLike
from warpfit._record import Record
from warpfit._source import Source

version: str
formats: list[str]
launch_keywords: list[str]
budget_keywords: list[str]

@final
class Gpu(GpuFields):
    """A GPU or an architecture."""

    def to_dict(self) -> Record: ...
    def to_text(self, format: str = "table") -> str: ...
    def to_toml(self) -> str: ...
    def _repr_html_(self) -> str: ...

class _Planned(ResourceFields, PlanFields, ExplanationFields):
    _headline: str
    def plot(self) -> Figure:
        """A matplotlib figure of occupancy against block size, registers and shared memory."""

    def _repr_html_(self) -> str: ...

@final
class Plan(_Planned):
    """One launch on one GPU."""

    launchable: bool
    blocks_per_sm: int
    warps_per_sm: int
    max_warps_per_sm: int
    occupancy: float
    allocated_registers: int
    allocated_shared_bytes: int
    needs_opt_in: bool
    limits: Limits
    def to_dict(self) -> Record: ...
    def to_text(self, format: str = "table", *, charts: bool = False) -> str: ...

@final
class Kernel(IdentityFields, CauseFields, _Planned):
    """A kernel of a report. Its plan's figures are `None` on an unknown architecture."""

    def to_dict(self, *, explained: bool = False) -> Record: ...
    def to_text(self, format: str = "table") -> str: ...
    def on(self, gpu: GpuLike | None = None, **launch: Unpack[Launch]) -> Kernel:
        """This kernel on another GPU, in the build that it loads, or with another launch."""

    def _pack(self) -> object: ...

@final
class Answer:
    diagnostics: list[Diagnostic]
    empty: bool
    def pack(self) -> object: ...
    def members(self) -> Record: ...
    def kernel_records(self) -> list[Record]: ...
    def to_text(self, format: str, /) -> str: ...

def calc(gpu: GpuLike, **options: Unpack[CalcOptions]) -> Plan:
    """Plan the launch of a kernel that is given by numbers."""

def find_gpu(gpu: GpuLike) -> Gpu:
    """The GPU that `--gpu` would take for a name, or that PyTorch's device properties describe."""

def find_gpus(gpus: GpuLike | Sequence[GpuLike], /) -> list[Gpu]: ...
def unpack_gpu(packed: object, /) -> Gpu: ...
def known_gpus() -> list[Gpu]: ...
def gpus_text(gpus: Sequence[Gpu], format: str, /) -> str: ...
def terminal_text(text: str, /) -> str: ...
def percent(fraction: float, /) -> str: ...
def marks_of(rows: Sequence[Mapping[str, Any]], /) -> tuple[list[tuple[str, str]], str]: ...
def columns_of(kernels: list[Kernel], /) -> list[tuple[dict[str, list[Any]], list[int]]]: ...
def transposed(records: list[Mapping[str, Any]], /) -> dict[str, list[Any]]: ...
def masked(values: list[Any], /) -> tuple[type, bytearray, bytearray] | None: ...
def records_of(kernels: list[Kernel], /) -> list[Record]: ...
def short_names(names: list[str], width: int, /) -> list[str]: ...
def find_config() -> str | None: ...
def calc_batch(
    gpu: GpuLike,
    keywords: dict[str, object],
    blocks: NDArray[np.int32],
    warps: NDArray[np.int32],
    occupancy: NDArray[np.float64],
    /,
) -> None: ...
def report(
    inputs: list[Input], keywords: dict[str, object], source: object, /
) -> tuple[Answer, list[Kernel]]: ...
def unpack_report(
    packed: object, keywords: dict[str, object], source: Source, /
) -> tuple[Answer, list[Kernel]]: ...
def sweep(inputs: list[Input], flags: list[bytes], keywords: dict[str, object], /) -> Answer: ...
def profile(inputs: list[Input], keywords: dict[str, object], /) -> Answer: ...
def fits(inputs: list[Input], keywords: dict[str, object], /) -> Answer: ...
def diagnose(text: bytes, keywords: dict[str, object], /) -> Answer: ...
def diff(old: list[Input], new: list[Input], keywords: dict[str, object], /) -> Answer: ...
def has_profile(inputs: list[Input], /) -> bool: ...
def profile_diff(
    old: list[Input] | Answer, new: list[Input] | Answer, keywords: dict[str, object], /
) -> Answer: ...
def check(
    inputs: list[Input], baseline: list[Input], update: bool, keywords: dict[str, object], /
) -> Answer: ...
