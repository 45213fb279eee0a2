"""The profiling switch, and kernels that have no busy time to give."""

import pytest

from harness import wait_for
from watching import SENSORS, Watch

DEBUGFS_SWITCH = "/sys/kernel/debug/dri/128/profile"


@pytest.mark.parametrize("spec,before,during", [
    ("rk3568", 0, 1), ("rk3568", 1, 1),
    ("rk3588", 0, 3), ("rk3588", 1, 3), ("rk3588", 2, 3), ("rk3588", 3, 3),
])
def test_the_switch_is_on_only_while_someone_asks(make_board, spec, before, during):
    board = make_board(f"{spec},workload=steady,profiling={before}")
    board.start_sampler()
    assert board.run("gpuring", "list").returncode == 0
    assert board.truth().profiling_writes == 0
    watch = Watch(board)
    assert board.truth().profiling == during
    assert all("engine_busy" in line["values"] for line in watch.samples())
    assert watch.next()["engine_busy"] > 0
    watch.finish()
    truth = board.wait(lambda truth: truth.profiling == before, "the old value")
    assert truth.profiling_writes == (0 if before == during else 2)
    assert not getattr(truth, "enables", 0), "the counters were turned on"


def test_a_switch_turned_off_by_another_is_a_gap_and_is_set_again(board):
    watch = Watch(board)
    board.set(profiling=0)
    board.wait(lambda truth: truth.profiling == 1)
    assert watch.next()["engine_busy"] > 0
    assert "denied" in [line.get("cause") for line in watch.lines()]


def remove_switch(board):
    board.device_path("profiling").unlink()


def move_switch_to_debugfs(board):
    remove_switch(board)
    board.write(DEBUGFS_SWITCH, "0\n")


def make_switch_read_only(board):
    board.device_path("profiling").chmod(0o444)


@pytest.mark.parametrize("spoil,remedy", [
    (remove_switch, "Linux 6.10"),
    (move_switch_to_debugfs, f"echo 1 > {DEBUGFS_SWITCH}"),
    (make_switch_read_only, "Read-only"),
])
def test_without_the_switch_all_but_busy_time_works(make_board, spoil, remedy):
    board = make_board("h6")
    spoil(board)
    watch = Watch(board)
    values = watch.next()
    assert watch.gpus[0]["device"] == "1800000.gpu"
    assert not [name for name in values if "engine" in name.lower()]
    assert values["clock"] > 0 and values["memory_resident"] > 0
    for feed in ("device", "processes"):
        assert "Busy time is unavailable" in watch.notes[feed] and remedy in watch.notes[feed]

    board.set(profiling=1)
    wait_for(lambda: watch.next().get("engine_busy"), "busy time, after the remedy")


def test_a_switch_that_the_settings_forbid_is_explained(board):
    watch = Watch(board, config={"set_switches": False})
    assert "engine_busy" not in watch.next()
    assert "the settings forbid it" in watch.exporter.log
    assert board.truth().profiling_writes == 0


@pytest.mark.parametrize("board,words", [
    ("rk3568,kernel=6.1", "panfrost reports them from Linux 6.7"),
    ("rk3588,kernel=6.12", "panthor reports them from Linux 6.13"),
    ("a64", "lima does not report them"),
    ("kbase", "kbase is Arm's own driver"),
    ("kgsl", "kgsl is Qualcomm's own driver"),
    ("msm8996", "before the Adreno 600 series"),
], indirect=["board"])
def test_a_driver_with_no_busy_time_says_why_and_still_has_a_clock(board, words):
    watch = Watch(board, SENSORS)
    assert words in watch.notes["device"] and words in watch.notes["processes"]
    assert watch.next().keys() >= {"clock", "temperature", "governor"}
    refused = board.run("gpuring-exporter", "--format", "json", "--counters", "engine_busy")
    assert "nothing matches 'engine_busy'" in refused.stderr


def test_an_old_msm_has_busy_time_but_no_memory(make_board):
    watch = Watch(make_board("sdm845,kernel=6.1"), "engine_busy")
    assert watch.next()["engine_busy"] > 0
    assert "Memory is unavailable" in watch.notes["device"]
