"""A plan's three charts, as a matplotlib figure and as SVG for a notebook; and a profile's."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any, NamedTuple

from warpfit import _core
from warpfit._errors import Error

if TYPE_CHECKING:
    from warpfit._core import Kernel, Plan
    from warpfit._results import Profile

LINE, MARK = "#2a78d6", "#d9531e"
MOST_BARS = 15


class Series(NamedTuple):
    label: str
    xs: list[float]
    percents: list[float]
    """Each holds up to the next x, unless `per_size`."""
    per_size: bool
    present: tuple[float, float]
    caption: str


def _series(plan: Plan | Kernel) -> list[Series]:
    charts = plan.charts
    if charts is None:
        return []
    amd = plan.vendor == "amd"
    percent = 100 * (plan.occupancy or 0)
    axes = [
        (charts.block_size, f"threads per {'workgroup' if amd else 'block'}", 1, ["block_size"]),
        (charts.registers, f"{'VGPRs' if amd else 'registers'} per thread", 1, ["registers"]),
        (
            charts.shared_memory,
            "LDS per workgroup, KiB" if amd else "shared memory per block, KiB",
            1024,
            ["static_shared_bytes", "dynamic_shared_bytes"],
        ),
    ]
    return [
        Series(
            label,
            [point.x / unit for point in chart.points],
            [100 * point.occupancy for point in chart.points],
            inputs == ["block_size"],
            (chart.present / unit, percent),
            f"{chart.present / unit:,.4g}" + " (assumed)" * bool({*inputs} & {*plan.assumptions}),
        )
        for chart, label, unit, inputs in axes
        if chart.points
    ]


def _new_figure(height: float) -> Any:
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError("plot() needs matplotlib: pip install matplotlib") from error

    result = plt.figure(figsize=(11, height), layout="constrained")
    if "inline" in plt.get_backend():
        plt.close(result)  # Or a notebook shows it twice: as the cell's value, and as it ends.
    return result


def figure(plan: Plan | Kernel) -> Any:
    charts = _series(plan)
    if not charts:
        reasons = " ".join(problem.message for problem in plan.problems)
        raise Error(f"there is nothing to plot. {plan._headline} {reasons}".rstrip())
    result = _new_figure(3.6)
    (panels,) = result.subplots(1, len(charts), sharey=True, squeeze=False)
    name = "".join(filter(str.isprintable, getattr(plan, "demangled", "")))
    title = f"{name[:99]}{'…' * (len(name) > 99)}\n{plan._headline}".lstrip()
    result.suptitle(title, parse_math=False)
    for panel, chart in zip(panels, charts, strict=True):
        style = {"marker": "."} if chart.per_size else {"drawstyle": "steps-post"}
        panel.plot(chart.xs, chart.percents, color=LINE, **style)
        label = f"this launch: {chart.caption}"
        panel.plot(*chart.present, "o", color=MARK, label=label, clip_on=False, zorder=3)
        panel.set(xlabel=chart.label, xlim=(0, None), ylim=(0, 104), yticks=range(0, 101, 25))
        panel.grid(alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
        panel.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    panels[0].set_ylabel("theoretical occupancy, %")
    return result


def profile_figure(profile: Profile) -> Any:
    launches = profile.launches[:MOST_BARS]
    result = _new_figure(1.2 + 0.3 * len(launches))
    times, occupancies = result.subplots(1, 2, sharey=True)
    for panel, field, color in (times, "time_share", LINE), (occupancies, "occupancy", MARK):
        shares = [launch[field] for launch in launches]
        bars = panel.barh(range(len(shares)), [100 * (share or 0) for share in shares], color=color)
        labels = ["unknown" if share is None else f"{share:.1%}" for share in shares]
        if field == "occupancy":
            marks, _ = _core.marks_of(launches)
            labels = [mark + label for label, (_, mark) in zip(labels, marks, strict=True)]
        panel.bar_label(bars, labels, padding=3)
        panel.spines[["top", "right"]].set_visible(False)
    names = _core.short_names([launch.demangled or "(no name)" for launch in launches], 48)
    shapes = (f"{launch.grid_size or '?'} x {launch.block_size or '?'}" for launch in launches)
    ticks = [f"{name}  {shape}" for name, shape in zip(names, shapes, strict=True)]
    times.set_yticks(range(len(ticks)), ticks, parse_math=False)
    times.invert_yaxis()
    times.set_xlabel("share of the time, %")
    occupancies.set(xlabel="theoretical occupancy, %", xlim=(0, 100))
    caveat = "" if profile.complete else " (incomplete)"
    result.suptitle(f"{len(launches)} of {len(profile):,} distinct launches, by time{caveat}")
    return result


def _svg(chart: Series) -> str:
    left, top, width, height = 42, 26, 240, 120
    end = max(*chart.xs, chart.present[0], 1)

    def at(x: float, percent: float) -> tuple[float, float]:
        return round(left + width * x / end, 1), round(top + height * (1 - percent / 100), 1)

    def text(x: float, y: float, anchor: str, words: str, fill: str = "currentColor") -> str:
        place = f'x="{x}" y="{y}" text-anchor="{anchor}" fill="{fill}"'
        return f"<text {place}>{html.escape(words)}</text>"

    parts = []
    for percent in (0, 25, 50, 75, 100):
        y = at(0, percent)[1]
        parts.append(f'<path d="M{left} {y}h{width}" stroke="currentColor" opacity="0.2"/>')
        parts.append(text(left - 6, y + 4, "end", f"{percent}%"))
    step = next(2**power for power in range(-2, 64) if end / 2**power <= 5)
    for tick in range(int(end / step) + 1):
        parts.append(text(at(tick * step, 0)[0], top + height + 15, "middle", f"{tick * step:,g}"))
    points = [at(*point) for point in zip(chart.xs, chart.percents, strict=True)]
    path = "".join(f"L{x} {y}" if chart.per_size else f"H{x}V{y}" for x, y in points[1:])
    if points:
        start = f"M{points[0][0]} {points[0][1]}"
        parts.append(f'<path d="{start}{path}" fill="none" stroke="{LINE}" stroke-width="2"/>')
    x, y = at(*chart.present)
    parts.append(f'<circle cx="{x}" cy="{y}" r="4" fill="{MARK}"/>')
    parts.append(text(left + width, 13, "end", f"● this launch: {chart.caption}", MARK))
    parts.append(text(left + width / 2, top + height + 32, "middle", chart.label))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="302" height="186" font-size="12" '
        f'role="img" aria-label="Occupancy against {chart.label}">{"".join(parts)}</svg>'
    )


def svg(plan: Plan | Kernel) -> str:
    return "".join(map(_svg, _series(plan)))
