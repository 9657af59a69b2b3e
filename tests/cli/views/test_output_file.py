"""Where -o writes, and where it refuses to."""

import json
import shutil
import subprocess

import pytest


@pytest.fixture
def demo(fixtures, tmp_path):
    (tmp_path / "build").mkdir()
    return shutil.copy(fixtures / "nvidia/demo.fatbin", tmp_path / "build/demo.fatbin")


def test_it_spares_code_in_a_folder_but_replaces_its_own_report(warpfit, demo):
    before = demo.read_bytes()
    assert "would be lost" in warpfit(demo.parent, "-o", demo, status=2).stderr
    assert demo.read_bytes() == before
    for _ in range(2):
        warpfit(demo.parent, "-o", demo.with_name("report.json"))


def test_it_spares_standard_input(warpfit, demo):
    before = demo.read_bytes()
    with demo.open("rb") as file:
        done = subprocess.run([warpfit.path, "report", "-", "-o", demo], stdin=file, check=False)
    assert (done.returncode, demo.read_bytes()) == (2, before)


def test_it_spares_a_device_file_and_the_config_in_use(warpfit, demo, fixtures, tmp_path):
    card = shutil.copy(fixtures / "devices/h100_nvl.toml", tmp_path / "card.toml")
    assert "would be lost" in warpfit("calc", "--gpu", card, "-o", card, status=2).stderr
    config = tmp_path / "warpfit.toml"
    config.write_text("allow_partial = true\n")
    assert "would be lost" in warpfit(demo, "-o", config, cwd=demo.parent, status=2).stderr


def test_it_spares_a_running_program(warpfit, tmp_path):
    program = shutil.copy(shutil.which("cat"), tmp_path / "cat")
    before = program.read_bytes()
    with subprocess.Popen([program], stdin=subprocess.PIPE):
        assert "cannot write" in warpfit("gpus", "-o", program, status=2).stderr
    assert program.read_bytes() == before


def test_a_link_to_a_new_file_stays_a_link(warpfit, demo, tmp_path):
    link = tmp_path / "link.json"
    link.symlink_to("build/new.json")
    warpfit(demo, "-o", link)
    assert link.is_symlink()
    assert json.loads(demo.with_name("new.json").read_text())["kernels"]


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/2"])
def test_an_open_descriptor_is_appended_to(warpfit, tmp_path, name):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as file:
        subprocess.run([warpfit.path, "calc", "--gpu", "t4", "-o", name], stderr=file, check=True)
    assert log.read_text().startswith("earlier\nT4")


def test_an_ending_that_the_command_cannot_write_is_refused(warpfit, demo, tmp_path):
    page = tmp_path / "fits.sarif"
    assert "cannot write 'sarif'" in warpfit("fits", demo, "-o", page, status=2).stderr
    assert not page.exists()
