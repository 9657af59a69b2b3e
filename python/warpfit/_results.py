"""What the commands that read files return."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from warpfit import _charts, _core, _display, _frames
from warpfit._errors import Error
from warpfit._inputs import Input
from warpfit._record import Record
from warpfit._source import Source, check_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from warpfit import types
    from warpfit._fields import ProfileDiffFields, ProfileFields
else:
    ProfileDiffFields = ProfileFields = object

Item = TypeVar("Item")


class _Saved:
    """What is pickled of an answer: its text in every format."""

    def __init__(self, answer: _core.Answer | _Saved) -> None:
        self.diagnostics: list[types.Diagnostic] = answer.diagnostics
        self._texts: dict[str, str] = {}
        for name in _core.formats:
            with contextlib.suppress(Error):
                self._texts[name] = answer.to_text(name)

    def to_text(self, format: str, /) -> str:
        if format not in self._texts:
            raise Error(f"--format: {format!r} is not one of {', '.join(self._texts)}")
        return self._texts[format]

    def members(self) -> Record:
        document: Record = json.loads(self.to_text("json"), object_hook=Record)
        return document


class Result:
    """A command's answer. Its attributes are the fields of the command's JSON."""

    schema: int
    """The version of that JSON."""
    complete: bool
    """False when some input could not be read; `diagnostics` says why."""
    diagnostics: list[types.Diagnostic]
    """What a reader of the result should know."""

    _columns: ClassVar[tuple[str, ...]]
    _leading: ClassVar[tuple[str, ...]] = ()

    def __init__(self, answer: _core.Answer | _Saved) -> None:
        self._answer = answer
        self.diagnostics = answer.diagnostics
        self.complete = all(item.severity != "error" for item in self.diagnostics)

    def to_text(self, format: str = "table") -> str:
        """What the command prints with `--format FORMAT`."""
        return self._answer.to_text(format)

    def to_dict(self) -> Record:
        """The command's JSON, parsed."""
        return self._answer.members()

    def to_records(self) -> list[Record]:
        """One dictionary for each row, as `pandas.DataFrame` takes them."""
        raise NotImplementedError

    def to_pandas(self) -> DataFrame:
        """Those rows, as a data frame."""
        return _frames.frame_of(self.to_records(), self._columns, self._leading)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self is other or self.to_text("json") == other.to_text("json")

    def __hash__(self) -> int:
        return hash(self._summary())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (_Saved(self._answer),)

    def __copy__(self) -> Any:
        return type(self)(self._answer)

    def __deepcopy__(self, memo: object) -> Any:
        twin = self.__copy__()
        twin.diagnostics = [Record(item) for item in self.diagnostics]
        return twin

    @cached_property
    def _document(self) -> Record:
        return self._answer.members()

    # Hidden from type checkers, which would otherwise accept any misspelling.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self._document, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._document]

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    def _summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        caveat = "" if self.complete else ", incomplete"
        return f"<{type(self).__name__}: {self._summary()}{caveat}>"

    def _table(self) -> str:
        records = self.to_records()
        return _display.table(records[: _display.MAX_ROWS], self._columns, len(records))

    def _repr_html_(self) -> str:
        notes = [describe(item) for item in self.diagnostics[:10]]
        return "".join(map(_display.paragraph, [self._summary(), *notes])) + self._table()


def describe(diagnostic: types.Diagnostic) -> str:
    """A diagnostic as the command words it, safe to print."""
    return _core.terminal_text(": ".join(filter(None, [diagnostic.file, diagnostic.message])))


class Listing(Result, Generic[Item]):
    """A result that is a list of something. It is true even when that is empty."""

    _listed: ClassVar[str] = "kernels"

    def _items(self) -> list[Item]:
        items: list[Item] = getattr(self, self._listed)
        return items

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._items())

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        return self._items()[index]

    def _summary(self) -> str:
        return f"{len(self):,} kernel{'' if len(self) == 1 else 's'}"


def _restore_report(version: str, packed: object, source: Source) -> Report:
    check_version(version)
    return Report(*source.unpack(packed), source)


class Report(Listing[_core.Kernel]):
    """Every kernel of the inputs, with its resources and its plan."""

    kernels: list[_core.Kernel]
    """One for each kernel and architecture, or with `gpu`, for each kernel and GPU."""
    matched: int
    """How many there were before `top` shortened the list."""

    _columns = (
        *("demangled", "gpu", "occupancy", "limiters", "block_size", "blocks_per_sm", "arch"),
        *("registers", "static_shared_bytes", "dynamic_shared_bytes", "stack_bytes", "assumptions"),
    )

    def __init__(self, answer: _core.Answer, kernels: list[_core.Kernel], source: Source) -> None:
        super().__init__(answer)
        self.kernels = kernels
        self._whole = answer
        self._source = source

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_report, (_core.version, self._whole.pack(), self._source)

    def __copy__(self) -> Report:
        return Report(self._whole, list(self.kernels), self._source)

    def _as_input(self) -> Input:
        return Input(b"<report>", memoryview(b""), report=self._whole)

    def to_dict(self) -> Record:
        """The command's JSON, parsed."""
        document = self._whole.members()
        document["kernels"] = self._whole.kernel_records()
        return document

    def to_records(self) -> list[Record]:
        """One dictionary for each kernel, as `pandas.DataFrame` takes them."""
        return _core.records_of(self.kernels)

    def to_pandas(self) -> DataFrame:
        """Those rows, as a data frame. Rows with the same plan share its lists."""
        if not self.kernels:
            return super().to_pandas()
        parts = [
            _frames.frame_of_columns(columns).take(places).reset_index(drop=True)
            for columns, places in _core.columns_of(self.kernels)
        ]
        return _frames.pandas().concat(parts, axis=1)

    def _table(self) -> str:
        shown = _core.records_of(self.kernels[: _display.MAX_ROWS])
        return _display.table(shown, self._columns, len(self.kernels))


class Sweep(Listing["types.KernelSweep"]):
    """What each further resident block costs in spills."""

    kernels: list[types.KernelSweep]
    """One for each kernel and GPU."""
    compiler: str | None
    """The path of the program that was run."""

    _columns = (
        *("demangled", "gpu", "register_cap", "registers", "spill_bytes", "block_size"),
        *("blocks_per_sm", "occupancy"),
    )

    def to_records(self) -> list[Record]:
        """One dictionary for each compile of each kernel, as `pandas.DataFrame` takes them."""
        return [
            Record({name: kernel[name] for name in ("name", "demangled", "file")}, **step)
            for kernel in self.kernels
            for step in kernel.steps
        ]


class Profile(Listing["types.Launch"], ProfileFields):
    """What a profiler recorded, with the occupancy of each launch."""

    launches: list[types.Launch]
    """One for each distinct launch, the longest first."""
    findings: list[types.Finding]
    """What is worth a look, the weightiest first."""

    _listed = "launches"
    _columns = (
        *("time_share", "total_ns", "calls", "demangled", "grid_size", "block_size", "registers"),
        *("occupancy", "limiters", "waves", "kind"),
    )
    _leading = _columns

    def to_records(self) -> list[Record]:
        """One dictionary for each distinct launch, as `pandas.DataFrame` takes them."""
        return list(self.launches)

    def plot(self) -> Figure:
        """A matplotlib figure of the longest launches: their time, and their occupancy."""
        figure: Figure = _charts.profile_figure(self)
        return figure

    def _as_run(self) -> _core.Answer:
        if isinstance(self._answer, _Saved):
            raise TypeError("a pickled profile cannot be compared; give diff() its file")
        return self._answer

    def _summary(self) -> str:
        return f"launches: {self.launch_count:,} recorded, {len(self):,} distinct ones listed"

    def _table(self) -> str:
        found = (_core.terminal_text(finding.message) for finding in self.findings)
        return "".join(map(_display.paragraph, found)) + super()._table()


class ProfileDiff(Listing["types.TimeChange"], ProfileDiffFields):
    """Which kernels gained or lost time between two runs, and what changed in their launches."""

    kernels: list[types.TimeChange]
    """By the size of their change, the largest first."""

    _columns = ("change_ns", "demangled", "message", "before.total_ns", "after.total_ns")

    def to_records(self) -> list[Record]:
        """One dictionary for each kernel. As in CSV, a run's fields are named `before.calls`."""
        records = [Record(kernel) for kernel in self.kernels]
        for record in records:
            runs = {side: record.pop(side) or {} for side in ("before", "after")}
            names = runs["before"] or runs["after"]
            record |= {f"{side}.{name}": runs[side].get(name) for side in runs for name in names}
        return records

    def _summary(self) -> str:
        caveat = ", in runs that seem to differ in length" if self.calls_ratio else ""
        return super()._summary() + caveat


class Verdict(Result):
    """A result that is true when it passed, so that `assert warpfit.check(...)` can fail."""

    passed: bool
    """An incomplete result never has."""

    def __bool__(self) -> bool:
        return self.passed


class Fits(Verdict):
    """Which GPUs a build runs on, and what stops the others."""

    gpus: list[types.GpuFit]
    """One for each GPU that was judged."""
    min_coverage: float | None
    """What was asked for, by a keyword or the config."""
    stored: list[types.StoredCode]
    """The room that each kind of code takes."""
    assumptions: list[str]
    """The inputs that nothing supplied, by name."""

    _columns = ("gpu", "arch", "code", "passed", "loads", "flag")

    def to_records(self) -> list[Record]:
        """One dictionary for each GPU, as `pandas.DataFrame` takes them."""
        return list(self.gpus)

    def _summary(self) -> str:
        return f"{sum(gpu.passed for gpu in self.gpus)} of {len(self.gpus)} GPUs passed"


class Diagnosis(Result):
    """The errors that were found in a text. It is true if there are any."""

    findings: list[types.ErrorFinding]
    """One for each kind of error."""

    _columns = ("code", "cause", "cure")

    def __bool__(self) -> bool:
        return self.complete

    def to_records(self) -> list[Record]:
        """One dictionary for each finding, as `pandas.DataFrame` takes them."""
        return list(self.findings)

    def _summary(self) -> str:
        return ", ".join(finding.code for finding in self.findings) or "no known error"


class Diff(Result):
    """What changed between two builds."""

    changed: list[types.Change]
    """The worst first."""
    added: list[types.ListedKernel]
    """The lowest occupancy first."""
    removed: list[types.ListedKernel]
    """The lowest occupancy first."""
    counts: types.DiffCounts
    """Kernels by outcome, before `top` shortened the lists."""
    before_name: str
    """The older inputs' paths."""
    after_name: str
    """The newer inputs' paths."""

    _columns = ("status", "demangled", "arch", "effect", "message")
    _leading = ("status",)
    _lists = ("changed", "added", "removed")

    def to_records(self) -> list[Record]:
        """One dictionary for each kernel that differs; its `status` says which list it is from."""
        document, records = self.to_dict(), []
        for status in self._lists:
            for record in document[status]:
                record["status"] = status
            records += document[status]
        return records

    def _summary(self) -> str:
        return f"{len(self.changed)} changed, {len(self.added)} added, {len(self.removed)} removed"

    def _table(self) -> str:
        rows = [(status, item) for status in self._lists for item in self._document[status]]
        shown = [Record(item, status=status) for status, item in rows[: _display.MAX_ROWS]]
        return _display.table(shown, self._columns, len(rows))


class Check(Verdict):
    """Whether a build keeps to its budgets and its baseline."""

    violations: list[types.Violation]
    """The reasons to fail, regressions first."""
    excused: list[types.Violation]
    """Flaws that the baseline had, and those that are waived or tolerated."""
    unchecked: list[types.Unchecked]
    """What was neither judged nor waived. Any entry makes the check incomplete."""
    assumptions: list[str]
    """The inputs that nothing supplied, and that a judged figure rests on."""
    checked: int
    """Kernels that were checked against something."""
    compared: int
    """Those of them that the baseline has."""
    changed: int
    """Kernels that differ from the baseline's."""
    added: int
    """Kernels that the baseline lacks."""
    removed: int
    """Kernels that only the baseline has."""
    baseline_updated: bool
    """Whether the baseline's file was written."""

    _columns = ("demangled", "arch", "code", "message")

    def to_records(self) -> list[Record]:
        """One dictionary for each violation, as `pandas.DataFrame` takes them."""
        return list(self.violations)

    def _summary(self) -> str:
        if self.passed:
            return "passed"
        messages = "; ".join(_core.terminal_text(item.message) for item in self.violations[:3])
        return f"failed, violations: {len(self.violations)} ({messages})"


class GpuList(list[_core.Gpu]):
    """A list of GPUs that prints as `warpfit gpus` does."""

    def to_text(self, format: str = "table") -> str:
        """What `warpfit gpus --format FORMAT` prints."""
        return _core.gpus_text(self, format)

    def to_records(self) -> list[Record]:
        """One dictionary for each GPU, as `pandas.DataFrame` takes them."""
        return [gpu.to_dict() for gpu in self]

    def to_pandas(self) -> DataFrame:
        """Those rows, as a data frame."""
        return _frames.frame_of(self.to_records())

    def __str__(self) -> str:
        return self.to_text().rstrip("\n")

    def _repr_html_(self) -> str:
        columns = ("name", "arch", "vendor", "kind", "sm_count", "peak_bandwidth_gbps")
        return _display.table(self.to_records(), columns, len(self))
