"""The installed package on the real panfrost driver. The first test needs a fresh board."""

import itertools
import shutil

import pytest

from board import debian_root, dependencies_of
from harness import SOURCE, json_lines
from machine import MEMBER, OUTSIDER, as_user, build_package, output_of, select_lines, wait_until

SOCKET = "/run/gpuring/sampler.sock"
SWITCH = "/sys/module/panfrost/parameters/unstable_ioctls"
DEVICE = "/sys/devices/platform/7fff0000.gpu"
DRIVER = "/sys/bus/platform/drivers/panfrost"
PERIOD = "20ms"
# Enables the counters, as pps-producer does, and holds them.
OTHER_OWNER = """perl -e 'open(my $node, "+<", </dev/dri/renderD*>) or die $!;
    ioctl($node, 0x40086446, my $enable = pack("LL", 1, 0)) or die $!;
    $| = 1; print qq({"type": "owning"}\\n); $SIG{TERM} = sub { exit }; sleep'"""


def selection(board):
    return f"--period {PERIOD} --counters {','.join(board.mali.model.counters)}"


def start_export(board):
    return board.start(f"gpuring-exporter --format json {selection(board)}")


def start_counting(board):
    export = start_export(board)
    export.wait_for("sample", 2)
    return export


def wait_for_switch(board, value):
    wait_until(lambda: board.run(f"cat {SWITCH}").strip() == value, f"the switch is {value}")


def wait_for_gap(export, cause):
    export.wait_until(lambda: any(line.get("cause") == cause for line in export.lines("gap")),
                      f"a {cause} gap")


def follows(samples, dumps):
    """Is each sample the exact sum of the next few dumps, with none left out or used twice?"""
    dumps = iter(dumps)
    for sample in samples:
        left = dict(sample["values"])
        while left["GPU_ACTIVE"] > 0 and (dump := next(dumps, None)):
            left = {symbol: left[symbol] - value for symbol, value in dump.items()}
        if any(left.values()):
            return False
    return True


def assert_exact(board, samples):
    dumps = board.mali.dumps
    assert samples and all(sample["values"]["GPU_ACTIVE"] > 0 for sample in samples)
    assert any(follows(samples, dumps[first:]) for first in range(len(dumps)))


def test_a_driver_that_loads_late_is_picked_up(board):
    export = start_counting(board)
    gpu, = export.lines("gpu")
    assert (gpu["driver"], gpu["model"]) == ("panfrost", board.mali.model.name)
    assert gpu["simulated"] is False
    assert board.unit_property("gpuring-sampler", "MainPID") == board.first_sampler


def test_a_member_records_exact_sums(board):
    board.run(f"gpuring record {selection(board)} -o /tmp/run.jsonl -- sleep 2", MEMBER)
    lines = json_lines(board.run("cat /tmp/run.jsonl"))
    samples = select_lines(lines, "sample")
    assert not select_lines(lines, "gap")
    assert sum(sample["dur_ns"] for sample in samples) >= 2e9
    assert_exact(board, samples)


def test_an_outsider_is_refused(board):
    result = board.attempt("gpuring record -o /tmp/refused.jsonl -- true", OUTSIDER)
    assert result.returncode == 125
    assert "group" in result.stderr
    assert board.attempt("test -e /tmp/refused.jsonl").returncode == 1


def test_the_switch_is_on_only_while_counting(board):
    wait_for_switch(board, "N")
    export = start_counting(board)
    assert board.run(f"cat {SWITCH}") == "Y\n"
    export.stop()
    wait_for_switch(board, "N")
    wait_until(lambda: board.run(f"cat {DEVICE}/power/runtime_status") == "suspended\n",
               "the GPU sleeps")


def test_a_second_owner_is_waited_out(board):
    wait_for_switch(board, "N")
    board.run(f"echo Y >{SWITCH}")
    owner = board.start(OTHER_OWNER, "root")
    owner.wait_until(lambda: owner.lines("owning"), "it owns the counters")
    export = start_export(board)
    export.wait_until(lambda: export.lines("gpu"), "the exporter attaches")
    assert not export.lines("sample")
    owner.stop()
    export.wait_for("sample", 3)
    export.stop()
    assert {gap["cause"] for gap in export.lines("gap")} == {"taken"}
    assert_exact(board, export.lines("sample"))
    assert board.run(f"systemctl stop gpuring-sampler.service; cat {SWITCH}") == "Y\n"
    board.run(f"echo N >{SWITCH}")


def test_a_stalled_dump_is_a_gap(board):
    export = start_counting(board)
    board.mali.samples_to_stall = 1
    export.wait_for("gap")
    export.wait_for("sample", 3)
    export.stop()
    gaps, samples = export.lines("gap"), export.lines("sample")
    assert sum(gap["dur_ns"] for gap in gaps) >= 1e9  # the driver's timeout
    assert_exact(board, [sample for sample in samples if sample["ts_ns"] > gaps[-1]["ts_ns"]])
    timeline = sorted(gaps + samples, key=lambda line: line["ts_ns"])
    for before, after in itertools.pairwise(timeline):
        assert after["ts_ns"] - after["dur_ns"] == before["ts_ns"]


def test_a_recording_outlives_a_killed_sampler(board):
    export = start_counting(board)
    board.run("systemctl kill --signal=KILL gpuring-sampler.service")
    wait_for_gap(export, "sampler-restart")
    export.wait_for("sample", 3)
    export.stop()
    wait_for_switch(board, "N")


def test_the_switch_is_put_back_after_sigkill(board):
    """The client is frozen, so nothing asks for the counters again."""
    export = start_counting(board)
    board.run(f"kill -STOP {export.pid}; systemctl kill --signal=KILL gpuring-sampler.service")
    wait_for_switch(board, "N")


def test_a_gpu_that_is_bound_again_is_picked_up(board):
    start_counting(board).stop()
    wait_for_switch(board, "N")
    sampler = board.unit_property("gpuring-sampler", "MainPID")
    board.run(f"echo 7fff0000.gpu >{DRIVER}/unbind")
    assert board.attempt("gpuring record -o /tmp/none.jsonl -- true", MEMBER).returncode == 125
    board.run(f"echo 7fff0000.gpu >{DRIVER}/bind")
    assert_exact(board, start_counting(board).lines("sample"))
    assert board.unit_property("gpuring-sampler", "MainPID") == sampler


def test_another_users_process_is_seen(board):
    if board.kernel == "6.1":
        pytest.skip("panfrost has no per-process figures before Linux 6.7")
    holder = board.start(as_user(OUTSIDER, "exec sleep 600") + " 3<>$(ls /dev/dri/render*)", "root")
    export = board.start("gpuring-exporter --format json --period 100ms")
    export.wait_for("process")
    assert export.lines("process")[0]["pid"] == holder.pid
    assert board.run(f"cat {DEVICE}/profiling") == "1\n"
    export.stop()
    wait_until(lambda: board.run(f"cat {DEVICE}/profiling") == "0\n", "profiling is off")


def test_the_packages_simulator_runs(board):
    lines = json_lines(board.run("gpuring record --simulate rk3399 --duration 1s --format json -o -",
                                 MEMBER))
    assert select_lines(lines, "gpu")[0]["model"] == "Mali-T860"
    assert any(sample["values"].get("gpu_busy") for sample in select_lines(lines, "sample"))


@pytest.fixture(scope="session")
def files_of_32_bit_hud():
    build = SOURCE / "build/package-armhf"
    output_of(SOURCE / "packaging/configure", "armhf", build,
              "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON")
    output_of("cmake", "--build", build, "--target", "hud")
    libraries = debian_root("armhf", "libc6") / "usr/lib/arm-linux-gnueabihf"
    system = [libraries / name for name in ("ld-linux-armhf.so.3", "libc.so.6", "libm.so.6")]
    return [*system, *build.rglob("libgpuring.so.0"), build / "examples/hud"]


def test_a_32_bit_reader_attaches(board, files_of_32_bit_hud):
    loader, *_, hud = [board.put(file) for file in files_of_32_bit_hud]
    lines = board.run(f"{loader} --library-path /share {hud} 6", MEMBER).splitlines()
    readings = [line.split() for line in lines if line.endswith("% busy")]
    assert readings
    for model, percent, _ in readings:
        assert model == board.mali.model.name
        # At most 2^19 active cycles a dump, of 800 MHz.
        assert 0 <= float(percent.rstrip("%")) < 5


def test_the_armhf_package_counts_exactly(board, request):
    if not request.config.option.armhf:
        pytest.skip("needs --armhf")
    package = build_package("armhf")
    system = debian_root("armhf", *dependencies_of(package))
    libraries = shutil.copytree(system / "usr/lib/arm-linux-gnueabihf", board.share / "armhf",
                                symlinks=True)
    output_of("dpkg-deb", "--extract", package, libraries / "package")
    programs = "/share/armhf/ld-linux-armhf.so.3 --library-path /share/armhf /share/armhf/package"

    board.run("systemctl stop gpuring-sampler.socket")
    sampler = board.start(f"{programs}/usr/bin/gpuring-sampler", "root")
    sampler.wait_until(lambda: board.attempt(f"test -S {SOCKET}").returncode == 0, "it listens")
    export = board.start(f"{programs}/usr/bin/gpuring-exporter --format json {selection(board)}")
    export.wait_for("sample", 10)
    export.stop()
    sampler.stop()
    assert_exact(board, export.lines("sample"))
    assert board.run(f"cat {SWITCH}") == "N\n"
