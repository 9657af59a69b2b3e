from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from warpfit import _core, _display, _frames
from warpfit._record import Record

if TYPE_CHECKING:
    from pandas import DataFrame

_FIGURES = (
    *("registers", "dynamic_shared_bytes", "spill_bytes", "vgpr_spills", "stack_bytes"),
    *("blocks_per_sm", "occupancy", "limiters"),
)


@dataclass(frozen=True)
class ConfigRow:
    """One configuration on one GPU."""

    config: Any
    """The `triton.Config`."""
    gpu: _core.Gpu
    kernel: _core.Kernel | None
    """Every figure of the compiled kernel. None if Triton could not compile it."""
    error: str | None = None
    """Why Triton could not."""

    @property
    def launchable(self) -> bool | None:
        """Whether it compiles and fits. None if that is unknown."""
        return self.kernel.launchable if self.kernel else False

    @property
    def settings(self) -> dict[str, Any]:
        """The configuration's own values, `num_warps`, `num_stages` and the like."""
        return dict(self.config.all_kwargs())

    @property
    def reason(self) -> str | None:
        """Why it cannot launch, and what should cure that."""
        if self.kernel is None:
            return f"Does not compile: {self.error}"
        return " ".join(f"{found.message} {found.fix}" for found in self.kernel.problems) or None


def _spills(kernel: _core.Kernel) -> str:
    if kernel.spill_bytes is not None:
        return f"{kernel.spill_bytes:,}"
    if kernel.least_spill_bytes:
        return f"≥{kernel.least_spill_bytes:,}"
    if kernel.vgpr_spills is not None:
        registers = kernel.vgpr_spills + (kernel.sgpr_spills or 0)
        return f"{registers:,} regs" if registers else "0"
    return "0" if kernel.stack_bytes == 0 else "unknown"


def _cells(row: ConfigRow) -> dict[str, str]:
    fits = {True: "yes", False: "no", None: "unknown"}[row.launchable]
    if (kernel := row.kernel) is None:
        return {"fits": fits}
    shared = (kernel.static_shared_bytes or 0) + kernel.dynamic_shared_bytes
    cells = {"fits": fits, "regs": str(kernel.registers), "shared": f"{shared:,}"}
    cells["spills"] = _spills(kernel)
    if kernel.launchable and kernel.occupancy is not None:
        cells["blocks"] = str(kernel.blocks_per_sm)
        cells["occupancy"] = f"{100 * kernel.occupancy:.3g}%"
        cells["limited by"] = ", ".join(kernel.limiters).replace("_", " ")
    return cells


class ConfigTable(list[ConfigRow]):
    """A row for each GPU and configuration, in the order that they were given."""

    def to_records(self) -> list[Record]:
        """One dictionary for each row, as `pandas.DataFrame` takes them."""
        return [
            Record(
                {"gpu": row.gpu.name, **row.settings, "launchable": row.launchable}
                | {name: getattr(row.kernel, name, None) for name in _FIGURES}
                | {"reason": row.reason}
            )
            for row in self
        ]

    def to_pandas(self) -> DataFrame:
        """Those rows, as a data frame."""
        return _frames.frame_of(self.to_records())

    def _sections(self) -> list[tuple[str, list[str], list[dict[str, str]], list[str]]]:
        """For each GPU: a headline, the columns, the rows, and the reasons."""
        names = dict.fromkeys(name for row in self for name in row.settings)
        if all(row.settings.get("num_ctas", 1) == 1 for row in self):
            names.pop("num_ctas", None)
        columns = ["#", *names, "fits", "regs", "shared", "spills", "blocks", "occupancy"]
        sections = []
        for gpu in dict.fromkeys(row.gpu for row in self):
            rows = [row for row in self if row.gpu == gpu]
            fitting = sum(bool(row.launchable) for row in rows)
            cells = [
                {"#": str(number)} | {k: str(v) for k, v in row.settings.items()} | _cells(row)
                for number, row in enumerate(rows)
            ]
            sections.append(
                (
                    f"{gpu.name} ({gpu.arch}): {fitting} of {len(rows)} configurations fit",
                    [*columns, "limited by"],
                    cells,
                    [f"{number}: {row.reason}" for number, row in enumerate(rows) if row.reason],
                )
            )
        return sections

    def __str__(self) -> str:
        lines = []
        for headline, columns, rows, reasons in self._sections():
            table = [columns, *([row.get(name, "") for name in columns] for row in rows)]
            widths = [max(map(len, column)) for column in zip(*table, strict=True)][:-1]
            lines += [headline, ""]
            lines += ["  ".join(map(str.rjust, row, [*widths, 0])).rstrip() for row in table]
            lines += ["", *reasons, ""] if reasons else [""]
        return "\n".join(map(_core.terminal_text, lines[:-1]))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return "".join(
            _display.paragraph(headline)
            + _display.table(rows, columns, len(rows))
            + "".join(map(_display.paragraph, reasons))
            for headline, columns, rows, reasons in self._sections()
        )
