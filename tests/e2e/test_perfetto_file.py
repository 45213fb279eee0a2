"""Trace files: exact sums as protoc decodes them, and what trace_processor makes of them."""

import contextlib
import signal
from pathlib import Path

import pytest

from harness import MALI_BOARDS
from traces import Trace, assert_sums

GPU_COUNTER_ROWS = """
    select ts, value, lead(ts) over (order by ts) as end from counter
    join gpu_counter_track track on track.id = track_id where name = '{}' order by ts"""


class Export:
    """An exporter whose streams all have their baseline."""

    def __init__(self, board, *arguments, counters="*"):
        self.trace = Trace(board.folder / "trace.pftrace")
        board.start_sampler()
        self.process = board.start("gpuring-exporter", "--format", "perfetto", "--output",
                                   self.trace.path, "--counters", counters, *arguments)
        self.process.wait_for(self.is_recording, "the recording")

    def is_recording(self):
        """The exporter's last step before it records is to take over its signals."""
        descriptors = Path(f"/proc/{self.process.pid}/fdinfo").iterdir()
        with contextlib.suppress(FileNotFoundError):
            return any("sigmask" in fd.read_text() for fd in descriptors)

    def finish(self):
        assert self.process.stop() == 0, self.process.log
        return self.trace


@pytest.mark.parametrize("name", MALI_BOARDS)
def test_sums_equal_the_models(make_board, name):
    board = make_board(f"{name},run=off")
    export = Export(board)
    truth = board.play(frames=3)
    assert_sums(export.finish(), truth.counters)


@pytest.mark.parametrize("name", MALI_BOARDS)
def test_a_lapped_reader_loses_resolution_and_no_count(make_board, name):
    board = make_board(f"{name},run=off")
    export = Export(board, "--period", "100us")
    board.play(frames=1)
    export.process.send_signal(signal.SIGSTOP)
    truth = board.play(frames=3)
    board.wait_samples(2000)
    trace = export.finish()
    assert_sums(trace, truth.counters)
    merged = [arguments for _, name, _, _, arguments in trace.slices() if "slow-reader" in name]
    assert sum(arguments["lost_records"] for arguments in merged) > 1000


def test_each_core_and_slice_sums_exactly(make_board):
    board = make_board("mt8395,run=off")
    export = Export(board, counters="*.core*,*.slice*")
    truth = board.play(frames=2)
    assert_sums(export.finish(), truth.cores)


def test_a_deflated_trace_holds_the_same(make_board):
    board = make_board("rk3568,run=off")
    export = Export(board, "--deflate")
    truth = board.play(frames=20)
    trace = export.finish()
    assert_sums(trace, truth.counters)
    assert b"GPU_ACTIVE" not in trace.path.read_bytes()
    assert trace.imported_sums()["GPU_ACTIVE"] == truth.counters["GPU_ACTIVE"]
    assert trace.problems() == {}


def test_two_gpus_keep_their_own_counters(make_board):
    board = make_board("mt8395+h6,run=off")
    export = Export(board)
    truths = {board.truth(gpu).sysfs: board.play(frames=2 + gpu, gpu=gpu) for gpu in (0, 1)}
    trace = export.finish()
    by_device = [truths[sysfs] for sysfs in sorted(truths, key=lambda path: "1800000" in path)]
    for gpu, truth in enumerate(by_device):
        assert_sums(trace, truth.counters, gpu)
    assert trace.query("select gpu, name from gpu order by gpu") == [
        {"gpu": 0, "name": "Mali-G57 (simulated)"}, {"gpu": 1, "name": "Mali-T720 (simulated)"}]
    for gpu, truth in enumerate(by_device):
        assert trace.imported_sums(gpu)["GPU_ACTIVE"] == truth.counters["GPU_ACTIVE"]
    assert trace.problems() == {}


def test_one_track_for_each_counter_with_its_unit_and_group(make_board):
    board = make_board("rk3568,run=off")
    export = Export(board)
    truth = board.play(frames=3)
    trace = export.finish()
    tracks = trace.query("""
        select track.name, unit, grouped.name as folder, length(track.description) > 0 as described
        from gpu_counter_track track join gpu_counter_group grouped on track.id = track_id
        where track.name != 'gpufreq'""")
    assert sorted(row["name"] for row in tracks) == sorted(s.name for _, s in trace.specs.values())
    assert all(row["described"] and row["folder"] for row in tracks)
    shown = {row["name"]: (row["unit"], row["folder"]) for row in tracks}
    assert shown["gpu_busy"] == ("%", "System")
    assert shown["ext_read_bw"] == ("B/s", "Memory")
    assert shown["clock"] == ("Hz", "System")
    imported = trace.imported_sums()
    assert {name: imported[name] for name in truth.counters} == truth.counters
    assert trace.problems() == {}


def test_a_pulse_after_idle_time_is_drawn_in_its_own_periods(make_board):
    board = make_board("rk3568,run=off,workload=steady")
    export = Export(board, "--period", "10ms", counters="GPU_ACTIVE")
    idle = board.wait_samples(30)
    board.play(frames=1)
    board.wait_samples(10)
    trace = export.finish()
    times = trace.sample_times()
    values = dict(trace.counters()["GPU_ACTIVE"])
    pulse = [{"ts": start, "value": values[end], "end": end}
             for start, end in zip(times, times[1:]) if values.get(end)]
    assert 1 <= len(pulse) <= 3 and times.index(pulse[0]["ts"]) >= 29 <= idle.samples
    assert len(values) == len(pulse) + 4  # the ends of two runs of zeros
    rows = trace.query(GPU_COUNTER_ROWS.format("GPU_ACTIVE"))
    assert [row for row in rows if row["value"]] == pulse
    assert (rows[0]["ts"], rows[-1]["ts"]) == (times[0], times[-1])


def test_a_gap_is_a_slice_and_no_value_is_drawn_over_it(make_board):
    board = make_board("rk3568,workload=bench-busy")
    export = Export(board, counters="GPU_ACTIVE")
    board.wait_samples(5)
    board.set(suspend="3600s")
    board.wait_samples(5)
    trace = export.finish()
    [(cause, start, duration)] = trace.gaps()
    assert cause == "suspend" and 3600e9 <= duration < 3630e9
    rows = trace.query(GPU_COUNTER_ROWS.format("GPU_ACTIVE"))
    during = [row for row in rows if start <= row["ts"] < start + duration]
    assert (during[0]["ts"], during[-1]["end"]) == (start, start + duration)
    assert not any(row["value"] for row in during) and any(row["value"] for row in rows)
    assert trace.query("select ts, dur from slice where name = 'unmeasured: suspend'") == [
        {"ts": start, "dur": duration}]
    assert trace.problems() == {}


def test_boot_time_an_hour_ahead_of_monotonic_time(make_board):
    board = make_board("rk3568")
    board.set(suspend="3600s")
    export = Export(board, counters="GPU_ACTIVE")
    board.wait_samples(20)
    trace = export.finish()
    [(_, snapshot)] = trace.payloads("clock_snapshot")
    clocks = {clock.clock_id: clock.timestamp for clock in snapshot["clocks"]}
    boot_ns, monotonic_ns = clocks[6], clocks[3]
    assert boot_ns - monotonic_ns > 3599e9 and abs(trace.sample_times()[0] - boot_ns) < 30e9
    rows = trace.query(GPU_COUNTER_ROWS.format("GPU_ACTIVE"))
    assert [row["ts"] for row in rows] == [ts for ts, _ in trace.counters()["GPU_ACTIVE"]]
    assert trace.problems() == {}


def test_the_trace_says_simulated_and_gives_the_period_granted(board):
    export = Export(board, "--period", "10us", counters="gpu_busy")
    trace = export.finish()
    names = [track.name for _, track in trace.payloads("track_descriptor")]
    assert "GPU 0: Mali-G52 (simulated)" in names
    [(name, arguments)] = [(s[1], s[4]) for s in trace.slices() if s[0] == "Sampling"]
    assert name == "counters every 100us" and arguments["period_ns"] == 100_000


def test_clock_memory_and_processes_land_in_the_viewers_places(make_board):
    board = make_board("rk3588,clients=off,workload=bench-busy,clock=600000000")
    board.add_client(700, b'a"b\tc\xff', percent=60, memory_kib=1000)
    board.add_client(800, "twice", client_id=1, memory_kib=30)
    board.add_client(800, "twice", client_id=2, memory_kib=12, fd=6)
    export = Export(board, "--period", "100ms", counters="default")
    export.process.wait_for(lambda: b"client" in export.trace.path.read_bytes(), "a client")
    trace = export.finish()
    assert [event.frequency_khz for _, event in trace.payloads("gpu_frequency_event")] == [600000]
    memory = {event.pid: event.size // 1024 for _, event in trace.payloads("gpu_mem_total_event")}
    assert memory == {0: 1042, 700: 1000, 800: 42}
    assert trace.query("select value from counter join gpu_counter_track track "
                       "on track.id = track_id where name = 'gpufreq'") == [{"value": 600000}]
    tracks = trace.query("""
        select track.name, 'x' || hex(process.name) as process, max(value) as most from counter
        join process_counter_track track on track.id = track_id join process using (upid)
        where pid = 700 group by track.id""")
    most = {row["name"]: row["most"] for row in tracks}
    assert {row["process"] for row in tracks} == {"x" + b'a"b?c?'.hex().upper()}
    assert most["GPU Memory"] == 1000 * 1024 and 0 < most["engine_busy"] <= 100
    assert trace.problems() == {}
