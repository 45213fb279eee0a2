"""The simulator as a whole: specs, preloading, and agreement with Mesa's own decoder."""

import json
import os
import re

import pytest

from harness import Board, simctl
from perfetto_tools import source

PYTHON = "/usr/bin/python3"


def listed(heading):
    return re.findall(r"^  (\S+)", re.search(rf"{heading}:\n((  .*\n)+)", simctl("list"))[1], re.M)


@pytest.mark.parametrize("spec, message", [
    ("rk9999", "no simulated board or bundle 'rk9999'; use one of h6 .* kgsl$"),
    ("", "no simulated board or bundle ''"),
    ("h6+", "no simulated board or bundle ''"),
    ("h6+h6+h6+h6+h6", "at most 4 GPUs"),
    ("sdm845+h6+sm8550", "only one GPU with the driver of sm8550"),
    ("h6,dump_time=1h", "dump_time cannot be '1h'; use at most 10 ?s"),
    ("h6,worklod=game", "no setting 'worklod'; use one of workload .* reserve$"),
    ("h6,workload=quake", "no workload 'quake'; use one of game .* bench-busy$"),
    ("h6,kernel=5.10", r"kernel cannot be '5.10'; use 6.1\|6.12\|7.2"),
    ("h6,slices=17", "slices cannot be '17'; use a whole number from 1 to 16"),
    ("h6,load=-1", "load cannot be '-1'"),
    ("h6,load", "load cannot be ''"),
    ("h6,timeout=soon", "timeout.*soon"),
    ("h6,reserve=1", "reserve is for another kind of GPU"),
    ("t620,shader_present=0x30", "no core"),
    ("./absent.json", "cannot read the bundle ./absent.json: No such file"),
])
def test_a_wrong_spec_gets_one_line_and_leaves_nothing(run, tmp_path, spec, message):
    result = run("simctl", "create", "board", spec)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert re.search(message, result.stderr)
    assert not list(tmp_path.iterdir())


def test_a_board_is_never_made_over_an_existing_folder(run, tmp_path):
    (tmp_path / "kept").write_text("mine")
    assert "File exists" in run("simctl", "create", tmp_path, "h6").stderr
    assert (tmp_path / "kept").read_text() == "mine"


def test_a_program_never_runs_on_a_missing_board(board):
    result = board.run("true", env={**board.env, "GPURING_SIM": str(board.state_dir)})
    assert result.returncode == 1 and "is not a board" in result.stderr


def test_libdrm_finds_every_device_of_joined_boards(make_board):
    board = make_board("sdm845+exynos850+rk3399+rk3399")
    script = "import ctypes; print(ctypes.CDLL('libdrm.so.2').drmGetDevices2(0, None, 0))"
    assert board.run(PYTHON, "-c", script).stdout == "6\n"  # two are display controllers
    assert len({board.truth(gpu).sysfs for gpu in range(4)}) == 4


def test_a_suspend_moves_boot_time_alone(board):
    script = ("import time; "
              "print(time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic())")
    before = float(board.run(PYTHON, "-c", script).stdout)
    board.set(suspend="1h")
    assert float(board.run(PYTHON, "-c", script).stdout) - before == pytest.approx(3600, abs=5)


@pytest.mark.skipif(os.geteuid() != 0, reason="changing user needs root")
def test_a_board_in_a_private_folder_survives_giving_up_root(make_board):
    umask = os.umask(0o077)
    try:
        board = make_board("rk3568")
    finally:
        os.umask(umask)
    script = ("import os; os.setuid(65534); "
              "print(open('/sys/class/devfreq/fde60000.gpu/cur_freq').read(), end='')")
    assert board.run(PYTHON, "-c", script).stdout == "800000000\n"


def test_a_violation_fails_the_test_that_caused_it():
    script = """
import ctypes, fcntl, os, struct
group = ctypes.create_string_buffer(b"CP", 32)
request = bytearray(struct.pack("IIQQII", 1, 1, ctypes.addressof(group), 10**6, 12, 32))
fcntl.ioctl(os.open("/dev/dri/renderD128", os.O_RDWR), 0x4020644E, request)
"""
    with pytest.raises(AssertionError, match="empty group CP"), Board("sm8550") as board:
        board.run(PYTHON, "-c", script, check=True)


@pytest.mark.parametrize("name", listed("Boards"))
def test_every_board_is_found_and_marked_simulated(run, name):
    result = run("gpuring", "list", "--simulate", name)
    assert "simulated" in result.stdout + result.stderr and "GPU 0" in result.stdout + result.stderr


@pytest.mark.parametrize("name", ["h6", "rk3399", "mt8183", "rk3568", "gs101", "msm8996", "sdm845",
                                  "sm8550", "sm8850"])
def test_the_game_gives_every_metric_a_plausible_value(run, name):
    result = run("gpuring", "stat", "--json", "--simulate", name, "--duration", "300ms",
                 "--counters", "[a-z]*")
    values = json.loads(result.stdout)["gpus"][0]["values"]
    # The game has no compute work, and nothing preempts or throttles it.
    zero = {"compute_share", "preempt_rate", "throttled", "saturated"}
    assert len(values) > 30 and 30 < values["gpu_busy"] < 90
    # A percentage that had to be clamped would read 0 or 100.
    assert {key for key, value in values.items() if key.islower() and value in (0, 100)} <= zero


def test_mesas_producer_decodes_what_the_model_dumped(make_tracing, need):
    tracing = make_tracing("rk3568,run=off,unstable_ioctls=on,shader_present=0x5")
    tracing.start_traced()
    tracing.board.start(need("pps-producer"))
    tracing.wait_for_source("gpu.counters.panfrost")
    symbols = {0: "GPU_ACTIVE", 23: "TILER_ACTIVE", 64: "L2_EXT_READ_BEATS"}
    recording = tracing.begin(source("gpu.counters.panfrost", ids=symbols))
    tracing.board.wait_samples(3)
    truth = tracing.board.play(5)
    tracing.board.wait_samples(3)
    sums = dict.fromkeys(symbols.values(), 0)
    for _, event in recording.finish().payloads("gpu_counter_event"):
        for counter in event["counters"]:
            sums[symbols[counter.counter_id]] += counter.int_value
    assert truth.counters["GPU_ACTIVE"] > 0
    assert sums == {symbol: truth.counters[symbol] for symbol in sums}
