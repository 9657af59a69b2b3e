"""How results look in a notebook."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from typing import Any

from warpfit import _charts, _core

MAX_ROWS = 60
MAX_CELL = 120
_NOT_LISTED = ("charts", "resources", "common_sizes")
_SHARES = ("occupancy", "time_share", "measured_occupancy")


def _plain(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{name}: {_plain(item)}" for name, item in value.items() if item is not None)
        return str(value.get("message") or ", ".join(pairs))
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)


def _shown(row: Mapping[str, Any], name: str, marks: tuple[str, str]) -> str:
    """One field of a row, with the marks that the command's tables give it."""
    value = row.get(name)
    size_mark, occupancy_mark = marks
    if name in _SHARES and isinstance(value, float | int):
        return occupancy_mark * (name == "occupancy") + _core.percent(value)
    return _plain(value) + size_mark * (name == "block_size")


def _cell(tag: str, text: str, limit: int | None = None) -> str:
    if limit and len(text) > limit:
        text = text[: limit - 1] + "…"
    # Notebooks typeset what stands between dollar signs, which kernel names can hold.
    return f"<{tag}>{html.escape(text).replace('$', '<span>$</span>')}</{tag}>"


def table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], total: int) -> str:
    """The first rows of `total`, as HTML."""
    lines = ["".join(_cell("th", name) for name in columns)]
    marks, legend = _core.marks_of(rows)
    for row, own in zip(rows, marks, strict=True):
        lines.append("".join(_cell("td", _shown(row, name, own), MAX_CELL) for name in columns))
    more = f"<p>{len(rows)} of {total:,} rows; to_records() has all.</p>" * (total > len(rows))
    more += legend and paragraph(legend)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>" + more


def paragraph(text: str) -> str:
    return _cell("p", text)


def fields(item: Any) -> str:
    record = item.to_dict()
    (marks,), legend = _core.marks_of([record])
    rows = (
        f"<tr>{_cell('th', name)}{_cell('td', _shown(record, name, marks))}</tr>"
        for name, value in record.items()
        if name not in _NOT_LISTED and value is not False and _plain(value)
    )
    return f"<table>{''.join(rows)}</table>" + (legend and paragraph(legend))


def plan(item: Any) -> str:
    """A plan or a kernel: the answer, what to do about it, the charts, and then every field."""
    name = getattr(item, "demangled", None)
    notes = [f"{problem.message} {problem.fix}" for problem in item.problems]
    notes += [note.message for note in (*item.caveats, *item.advice)]
    return (
        (f"<p>{_cell('code', name, MAX_CELL)}</p>" if name else "")
        + f"<p>{_cell('strong', item._headline)}</p>"
        + "".join(map(paragraph, notes))
        + f"<div>{_charts.svg(item)}</div>"
        + f"<details><summary>Every field</summary>{fields(item)}</details>"
    )
