"""The page that `--format html` writes shows what `--format json` prints."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from common.browser import (
    assert_kernel_view,
    assert_no_sideways_scroll,
    assert_verdict,
    column,
    marked_percent,
    worst_first,
)
from common.command import Warpfit
from common.logs import write_log

OpenHtml = Callable[..., None]


@pytest.fixture
def demo(fixtures: Path) -> Path:
    return fixtures / "nvidia/demo.fatbin"


@pytest.mark.parametrize(
    "arguments",
    [
        ["nvidia/demo.fatbin", "--gpu=a10,h100", "--block=512", "--grid=400", "--kernel=mat|sax"],
        ["amd/traps_gfx942.hsaco", "--top=4"],
    ],
)
def test_each_kernel_by_keyboard(
    page: Page, open_html: OpenHtml, warpfit: Warpfit, fixtures: Path, arguments: list[str]
) -> None:
    path, *flags = arguments
    open_html("report", fixtures / path, *flags)
    kernels = warpfit.json("explain", fixtures / path, *flags, status=None)["kernels"]
    assert len(kernels) == 4
    for kernel in worst_first(kernels):
        expect(page.locator("h2")).to_have_text(kernel["demangled"])
        assert_kernel_view(page.locator(".detail"), kernel)
        page.get_by_role("grid").press("ArrowDown")


def test_explain(page: Page, open_html: OpenHtml, warpfit: Warpfit, demo: Path) -> None:
    arguments = ["explain", demo, "--kernel=matmul", "--gpu=h100", "--dynamic-shared=100K"]
    open_html(*arguments)
    assert_kernel_view(page.locator(".detail"), warpfit.json(*arguments)["kernels"][0])
    expect(page.locator(".kernel-table")).to_be_hidden()


def test_search_filter_and_sort(
    page: Page, open_html: OpenHtml, warpfit: Warpfit, demo: Path
) -> None:
    open_html("report", demo)
    kernels = warpfit.json("report", demo)["kernels"]
    page.get_by_role("searchbox").fill("MATMUL sm_8")
    expect(column(page, "Arch")).to_have_text(["sm_80", "sm_89"])
    expect(page.locator(".count")).to_have_text("2 of 24 rows")
    page.get_by_role("searchbox").fill("no such kernel")
    expect(page.locator(".detail")).to_have_text("No kernel matches.")
    page.get_by_role("searchbox").fill("")

    page.get_by_label("Target").select_option("sm_90")
    rising = worst_first([kernel for kernel in kernels if kernel["arch"] == "sm_90"])
    for order in (rising, rising[::-1]):
        page.get_by_role("button", name="Occupancy").click()
        expect(column(page, "Occupancy")).to_have_text([marked_percent(plan) for plan in order])

    page.get_by_label("Kind").select_option("With stack or spills")
    expect(column(page, "Kernel")).to_contain_text(["median_filter"])


def test_a_guessed_size_is_explained_and_gpus_are_side_by_side(
    page: Page, open_html: OpenHtml, demo: Path
) -> None:
    open_html("report", demo, "--gpu=l4,h100-sxm")
    expect(page.locator(".legend")).to_contain_text("--block")
    expect(page.locator(".headline")).to_have_text("At most 25% occupancy")
    expect(page.locator(".overview tbody tr")).to_have_count(6)
    expect(page.locator(".overview th")).to_contain_text(["L4", "H100 SXM"])


def test_a_long_table_draws_only_what_is_in_sight(
    page: Page, open_html: OpenHtml, tmp_path: Path
) -> None:
    registers = {f"kernel_{index}": 16 + index % 200 for index in range(20_000)}
    open_html("report", write_log(tmp_path / "many.log", registers), "--sort=arch")
    page.get_by_role("grid").press("End")
    expect(page.locator("h2")).to_have_text("kernel_19999")
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".kernel-table tr").count() < 50

    page.locator(".kernel-table").evaluate("box => box.scrollTo(0, box.scrollHeight / 2)")
    page.get_by_text("kernel_10003", exact=True).click()
    expect(page.locator(".origin")).to_contain_text("19 registers")


def test_a_diff(page: Page, open_html: OpenHtml, warpfit: Warpfit, tmp_path: Path) -> None:
    old = write_log(tmp_path / "old.log", {"worse": 64, "better": 100, "same": 32, "gone": 40})
    new = write_log(tmp_path / "new.log", {"worse": 65, "better": 40, "same": 32, "fresh": 90})
    open_html("diff", old, new, "--block=256")
    expect(column(page, "Change")).to_have_text(["Regressed", "Improved", "Added", "Removed"])
    expect(column(page, "Registers")).to_have_text(["64 → 65", "100 → 40", "90", "40"])
    change = warpfit.json("diff", old, new, "--block=256")["changed"][0]
    expect(page.locator(".change")).to_contain_text(change["message"])

    def explained(path: Path, name: str) -> dict[str, object]:
        return dict(warpfit.json("explain", path, "--kernel", name, "--block=256")["kernels"][0])

    assert_verdict(page.locator(".verdict", has_text="Before"), explained(old, "worse"))
    assert_verdict(page.locator(".verdict", has_text="After"), explained(new, "worse"))
    page.get_by_text("gone", exact=True).click()
    assert_kernel_view(page.locator(".detail"), explained(old, "gone"))


def test_an_unknown_architecture_is_not_given_figures(
    page: Page, open_html: OpenHtml, fixtures: Path
) -> None:
    open_html("report", fixtures / "amd/unknown_target.hsaco")
    expect(page.locator(".headline")).to_have_text("Occupancy unknown")
    expect(page.locator(".plot, .resources")).to_have_count(0)


def test_an_incomplete_report_says_so(page: Page, open_html: OpenHtml, demo: Path) -> None:
    open_html("report", demo, "absent.so", status=2)
    expect(page.get_by_role("alert")).to_contain_text("absent.so")
    expect(page.get_by_text("Incomplete")).to_be_visible()


def test_names_stay_text(page: Page, open_html: OpenHtml, tmp_path: Path) -> None:
    names = ["</script><img/src=x>", "<!--<script>", "{{data}}", 'a"&amp;\\b']
    open_html("report", write_log(tmp_path / "<img src=y>.log", dict.fromkeys(names, 32)))
    expect(column(page, "Kernel")).to_have_text(names)
    expect(page.locator("h1")).to_contain_text("<img src=y>.log")
    expect(page.locator("img")).to_have_count(0)


def test_it_fits_a_phone_in_the_dark(page: Page, open_html: OpenHtml, demo: Path) -> None:
    page.set_viewport_size({"width": 340, "height": 700})
    open_html("report", demo)
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    expect(column(page, "Occupancy").first).to_be_visible()
    assert_no_sideways_scroll(page)


def test_live_registers_are_drawn_along_the_source(
    page, open_html, warpfit, fixtures, require_tool
):
    flags = ("explain", fixtures / "source/peak.cubin", "--nvdisasm", require_tool("nvdisasm"))
    open_html(*flags)
    lines = warpfit.json(*flags)["kernels"][0]["register_peak"]["by_line"]
    bars = page.locator(".along-source .live > div")
    expect(bars).to_have_count(len(lines))
    widths = [bar.bounding_box()["width"] for bar in bars.all()]
    counts = [line["registers"] for line in lines]
    assert widths == pytest.approx([max(widths) * n / max(counts) for n in counts], abs=1)
    assert_no_sideways_scroll(page)
