"""The panfrost driver against the model: metrics, the switch, and each fault with its recovery."""

import signal
import time

import pytest

from harness import MALI_BOARDS
from reading import MS, Reader, causes, integral, measured, total


@pytest.mark.parametrize("period_ms", [1, 1000, 10_000])
def test_metrics_match_the_model_across_clock_changes_and_a_gap(make_board, period_ms):
    board = make_board("mt8395,run=off")
    board.start_sampler()
    reader = Reader(board, period_ms * MS, "gpu_busy", "BUSY_NS", "ext_read_bw", "ext_write_bw")
    top_hz = board.truth().top_hz
    for clock_hz in (top_hz, top_hz // 2, top_hz):
        board.set(clock=clock_hz)
        time.sleep(0.2)
        board.set(frames=20)
        board.wait(lambda truth: not truth.working)
        if clock_hz != top_hz:
            board.set(fail="EINTR")
            board.wait(lambda truth: truth.enables == 2)
    intervals = reader.finish()

    truth = board.truth()
    assert causes(intervals) == {"interrupted"}
    assert truth.sampled_busy_ns > 100 * MS
    assert total(intervals, "BUSY_NS") == pytest.approx(truth.sampled_busy_ns, rel=1e-4)
    for each in measured(intervals):
        assert each.values["gpu_busy"] == pytest.approx(
            min(100, 100 * each.values["BUSY_NS"] / (each.dur_ns - each.unmeasured_ns)))
    assert integral(intervals, "ext_read_bw") == pytest.approx(truth.read_bytes, rel=1e-9)
    assert integral(intervals, "ext_write_bw") == pytest.approx(truth.write_bytes, rel=1e-9)


@pytest.mark.parametrize("board", [f"{name},run=off" for name in MALI_BOARDS], indirect=True)
def test_busy_time_and_a_stale_dump_are_found_on_every_mali(board, sampler):
    reader = Reader(board, 10 * MS, "BUSY_NS")
    truth = board.play(frames=3)
    reader.wait_measured()
    assert total(reader.intervals(), "BUSY_NS") == pytest.approx(truth.sampled_busy_ns, rel=1e-3)
    board.set(load=100, run=True)
    board.wait_samples()
    board.set(after_reset="stale", reset=True)
    reader.wait_gap("gpu-reset")


def test_busy_is_a_share_of_time_when_the_clock_changes_under_load(make_board):
    board = make_board("rk3568,workload=steady")
    board.start_sampler()
    reader = Reader(board, 10_000 * MS, "gpu_busy")
    for clock_hz in (200_000_000, 800_000_000):
        board.set(clock=clock_hz)
        time.sleep(1)
    intervals = reader.finish()
    # Counting cycles at the last clock, or against all cycles, would be off by a fifth or more.
    assert integral(intervals, "gpu_busy") / 100 == pytest.approx(
        board.truth().sampled_busy_ns / 1e9, rel=0.1)


@pytest.mark.parametrize("board", ["mt8395,run=off", "h6,run=off"], indirect=True)
def test_each_core_and_slice_has_its_own_exact_sum(board, sampler):
    exporter = board.start("gpuring-exporter", "--format", "json", "--counters", "*.core*,*.slice*")
    board.wait_samples()
    truth = board.play(frames=5)
    assert exporter.stop() == 0
    samples = [line["values"] for line in exporter.lines("sample")]
    assert {name: sum(values[name] for values in samples) for name in samples[0]} == truth.cores
    assert sum(truth.cores.values()) > 0


@pytest.mark.parametrize("fault,cause", [
    ({"fail": "EINTR"}, "interrupted"),
    ({"timeout": "20ms", "fail": "ETIMEDOUT"}, "timeout"),
    ({"fail": "EAGAIN"}, "gpu-reset"),
    ({"fail": "EIO"}, "gpu-reset"),
    ({"fail": "EFAULT"}, "error"),
    ({"timeout": "20ms", "after_reset": "timeout", "reset": True}, "timeout"),
    ({"after_reset": "zero", "reset": True}, "gpu-reset"),
    ({"after_reset": "stale", "reset": True}, "gpu-reset"),
    ({"timeout": "20ms", "suspend": "3600s"}, "suspend"),
    ({"saturate": True}, "overflow"),
    ({"unstable_ioctls": False}, "denied"),
], ids=str)
@pytest.mark.parametrize("board", ["rk3399,workload=bench-busy"], indirect=True)
def test_a_fault_is_a_marked_gap_and_then_counting_goes_on(board, sampler, fault, cause):
    reader = Reader(board, 5 * MS, "GPU_ACTIVE")
    board.wait_samples()
    board.set(**fault)
    reader.wait_gap(cause)
    reader.wait_measured()
    intervals = reader.finish()
    assert intervals[-1].values["GPU_ACTIVE"] > 0
    assert sampler.poll() is None
    if "suspend" in fault:
        assert sum(each.unmeasured_ns for each in intervals) >= 3600e9


def test_a_dump_that_a_suspend_spoils_is_blamed_on_the_suspend(make_board):
    board = make_board("rk3568,workload=bench-busy,timeout=4s")
    board.start_sampler()
    reader = Reader(board, MS, "GPU_ACTIVE")
    board.set(fail="ETIMEDOUT")
    time.sleep(0.2)  # the dump is now waiting
    board.set(suspend="3600s")
    reader.wait_gap("suspend")
    reader.wait_measured()
    assert max(reader.finish(), key=lambda each: each.unmeasured_ns).cause == "suspend"


def test_a_masked_interrupt_is_cured_by_letting_the_gpu_sleep(make_board):
    board = make_board("rk3568,run=off,timeout=20ms")
    board.start_sampler()
    reader = Reader(board, MS, "GPU_ACTIVE")
    board.set(fault_interrupt=True)
    reader.wait_gap("timeout")
    reader.wait_measured()
    truth = board.play(frames=3)
    assert total(reader.finish(), "GPU_ACTIVE") == truth.counters["GPU_ACTIVE"] > 0


@pytest.mark.parametrize("trouble,remedy,cause,words", [
    ({"taken": True}, {"taken": False}, "taken", "another program holds the counters"),
    ({"bound": False}, {"bound": True}, "unplugged", "the driver is unbound"),
])
def test_a_lasting_fault_is_waited_out(make_board, trouble, remedy, cause, words):
    board = make_board("rk3568,run=off")
    sampler = board.start_sampler()
    if "taken" in trouble:
        board.set(**trouble)
    reader = Reader(board, MS, "GPU_ACTIVE")
    board.set(**trouble)
    reader.wait_until(lambda intervals: len([each
                                             for each in intervals if each.cause == cause]) > 2,
                      "several gaps")
    board.set(**remedy)
    reader.wait_measured()
    truth = board.play(frames=3)
    assert total(reader.finish(), "GPU_ACTIVE") == truth.counters["GPU_ACTIVE"] > 0
    assert sampler.log.count(words) == 1


def test_a_stopped_sampler_does_not_pass_a_wrapped_count_for_a_measurement(make_board):
    board = make_board("rk3568,overflow=wrap")
    sampler = board.start_sampler()
    reader = Reader(board, MS, "GPU_ACTIVE")
    sampler.send_signal(signal.SIGSTOP)
    time.sleep(3.2)
    sampler.send_signal(signal.SIGCONT)
    reader.wait_gap("overflow")
    assert max(each.unmeasured_ns for each in reader.finish()) > 3e9


def test_the_switch_is_on_only_while_someone_counts(make_board):
    board = make_board("rk3568+h6")
    sampler = board.start_sampler()
    assert board.run("gpuring", "list").returncode == 0
    assert board.truth().switch_writes == 0
    for run in (1, 2):
        exporter = board.start("gpuring-exporter", "--format", "json", "--counters", "GPU_ACTIVE")
        board.wait_samples(gpu=0)
        assert board.wait_samples(gpu=1).unstable_ioctls
        exporter.stop()
        truth = board.wait(lambda truth: not truth.unstable_ioctls)
        assert truth.switch_writes == 2 * run
        assert not truth.counting and not board.truth(1).counting
    assert sampler.log.count("taints the kernel") == 1
    assert not list(board.state_dir.iterdir())


@pytest.mark.parametrize("board", ["rk3568,unstable_ioctls=on"], indirect=True)
def test_a_switch_found_on_is_never_written(board, sampler):
    writes = board.truth().switch_writes
    reader = Reader(board, MS, "GPU_ACTIVE")
    reader.wait_measured()
    reader.finish()
    assert sampler.stop() == 0
    assert (board.truth().unstable_ioctls, board.truth().switch_writes) == (True, writes)


def test_a_setting_forbids_the_write_and_the_log_gives_the_remedy(board):
    sampler = board.start_sampler("--set-switches", "false")
    reader = Reader(board, MS, "GPU_ACTIVE")
    reader.wait_gap("denied")
    assert board.truth().switch_writes == 0
    assert "set_switches" in sampler.log and "panfrost.unstable_ioctls=1" in sampler.log
    board.set(unstable_ioctls=True)
    reader.wait_measured()


@pytest.mark.parametrize("board", ["rk3568,product_id=0xa867,shader_present=0x8000000000000001,"
                                   "slices=16,run=off"], indirect=True)
def test_an_unknown_mali_gets_a_safe_buffer_and_a_clear_message(board, sampler):
    reader = Reader(board, MS, "GPU_ACTIVE")
    truth = board.play(frames=3)
    assert truth.dump_bytes == 20992
    assert total(reader.finish(), "GPU_ACTIVE") == truth.words["jm", 6] > 0
    listing = board.run("gpuring", "list").stdout
    assert "unknown Mali product id 0xa867" in listing and "ext_read_bw" not in listing


def test_without_a_clock_busy_is_absent_and_the_counters_work(board):
    board.device_path("devfreq/*/cur_freq").unlink()
    board.start_sampler()
    assert "gives no GPU clock" in board.run("gpuring", "list").stdout
    exporter = board.run("gpuring-exporter", "--format", "json", "--duration", "50ms")
    assert '"ext_read_bw":' in exporter.stdout and '"gpu_busy":' not in exporter.stdout
