"""Installed outside the checkout, it does the main job and can be built against."""

import shutil
import subprocess

import pytest

from harness import SOURCE, json_lines
from machine import MEMBER, output_of, select_lines

RECORD = "gpuring record --simulate rk3399 -o run.jsonl -- sleep 0.5 >&2; cat run.jsonl"
CONSUMER = """cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(gpuring 0.1 REQUIRED)
add_executable(hud-by-cmake hud.c)
target_link_libraries(hud-by-cmake PRIVATE gpuring::gpuring)
"""
# By Debian's gcc and cmake: programs that use the libraries need not be as new as gpuring.
BUILD_CONSUMERS = ("cc -o hud-by-pkg-config hud.c $(pkg-config --cflags --libs gpuring)\n"
                   "cmake . && cmake --build .")


def write_consumer(folder):
    shutil.copy(SOURCE / "examples/hud.c", folder)
    (folder / "CMakeLists.txt").write_text(CONSUMER)


def assert_recorded(text):
    samples = select_lines(json_lines(text), "sample")
    assert any(sample["values"]["gpu_busy"] > 0 for sample in samples)


def test_the_package_records_with_no_gpu(machine):
    assert_recorded(machine.run(f"cd /tmp; {RECORD}", MEMBER))


def test_programs_build_against_the_package(machine, add_gpu):
    add_gpu("rk3399")
    write_consumer(machine.share)
    machine.run(f"cd /share; {BUILD_CONSUMERS}")
    for hud in ("hud-by-pkg-config", "hud-by-cmake"):
        assert "Mali-T860 (simulated)" in machine.run(f"/share/{hud} 4", MEMBER)


def test_an_upgrade_keeps_the_administrators_choices(machine, package):
    settings = '{"history": "1m"}\n'
    machine.run(f"printf '{settings}' >/etc/gpuring/config.json\n"
                "systemctl start gpuring-sampler; systemctl disable gpuring-sampler.socket")
    old_sampler = machine.unit_property("gpuring-sampler", "MainPID")
    machine.install(package)
    assert machine.run("cat /etc/gpuring/config.json") == settings
    assert machine.unit_property("gpuring-sampler.socket", "UnitFileState") == "disabled"
    assert machine.unit_property("gpuring-sampler", "MainPID") not in (old_sampler, "0")


def test_an_upgrade_obeys_the_machines_policy_on_services(machine, package):
    machine.run("systemctl start gpuring-sampler\n"
                "printf '#!/bin/sh\\nexit 101' | install /dev/stdin /usr/sbin/policy-rc.d")
    sampler = machine.unit_property("gpuring-sampler", "MainPID")
    machine.install(package)
    assert machine.unit_property("gpuring-sampler", "MainPID") == sampler


def test_installing_after_a_removal_starts_what_was_enabled(machine, package):
    states = "systemctl is-active gpuring-sampler.socket gpuring-exporter gpuring-prometheus"
    machine.run("systemctl enable --now gpuring-exporter; dpkg --remove gpuring")
    assert machine.attempt(states).stdout.split() == ["inactive"] * 3
    machine.install(package)
    assert machine.attempt(states).stdout.split() == ["active", "active", "inactive"]


def test_a_purge_leaves_nothing_behind(machine):
    machine.run("systemctl enable --now gpuring-sampler gpuring-exporter; dpkg --purge gpuring")
    assert machine.run("find /etc /usr/bin /usr/lib/systemd -name '*gpuring*'") == ""
    assert machine.run("systemctl list-units --no-legend --state=active 'gpuring*'") == ""


def test_a_clone_installs_under_any_prefix(tmp_path):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    output_of("git", "clone", "--quiet", SOURCE.as_uri(), clone)
    # Unoptimised, since the package has been through the optimiser.
    output_of("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", "-DBUILD_TESTING=OFF",
              "-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_INSTALL_PREFIX={prefix}")
    output_of("cmake", "--build", clone / "build", "--target", "install")
    settings = prefix / "etc/gpuring/config.json"
    settings.write_text("{}")
    output_of("cmake", "--install", clone / "build")
    assert settings.read_text() == "{}"
    shutil.rmtree(clone)

    def run(script):
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True,
                              env={"PATH": f"{prefix}/bin:/usr/bin", "GPURING_SOCKET": "none",
                                   "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})

    assert_recorded(run(RECORD).stdout)
    write_consumer(tmp_path)
    assert run(BUILD_CONSUMERS).returncode == 0
    assert "no GPU counters" in run("./hud-by-cmake").stderr
