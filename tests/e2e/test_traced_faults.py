"""The live producer when traced or the sampler is late, dies, stalls or is not to be trusted."""

import os
import signal
import socket
import struct
import time
from pathlib import Path

import pytest

from harness import PATIENCE_S, is_sanitized, wait_for
from traces import assert_sums
from perfetto_tools import INTO_FILE, Tracing, source

STRANGER = 54321
GROUP = 54322
TINY_SHARED_MEMORY = 'producers { producer_name: "gpuring" shm_size_kb: 16 page_size_kb: 4 }'


def footprint(process):
    """Its descriptors, mappings and private memory in KiB."""
    folder = Path(f"/proc/{process.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    return (len(list((folder / "fd").iterdir())), len((folder / "maps").read_text().splitlines()),
            int(status["RssAnon"].split()[0]))


def assert_records(tracing):
    tracing.wait_for_source()
    before = tracing.board.truth().counters
    trace, truth = tracing.record(source(), frames=2)
    assert_sums(trace, {name: total - before[name] for name, total in truth.counters.items()})


def test_200_traces_leave_memory_and_descriptors_flat(tracing):
    def cycle(count):
        for _ in range(count):
            tracing.begin(source(), size_kb=512).finish()
        return footprint(tracing.exporter)

    descriptors, mappings, memory_kib = cycle(10)
    after = cycle(200)
    assert after[0] == descriptors
    # A sanitizer holds on to freed memory, and checks for leaks itself at the exit.
    if not is_sanitized():
        assert after[1] == mappings and after[2] <= memory_kib + 128
    assert tracing.exporter.stop() == 0


@pytest.mark.parametrize("first", ["traced", "sampler"])
def test_the_exporter_waits_quietly_for_both(make_tracing, first):
    tracing = make_tracing()
    tracing.start_exporter()
    tracing.exporter.wait_for(lambda: tracing.exporter.log.count("waiting") == 2, "it to wait")
    starts = [tracing.start_traced, tracing.board.start_sampler]
    for start in starts if first == "traced" else reversed(starts):
        start()
    assert_records(tracing)
    assert len(tracing.exporter.log.splitlines()) == 3
    assert tracing.exporter.stop() == 0


def test_an_exporter_outside_the_group_waits_with_the_remedy(make_tracing):
    tracing = make_tracing()
    tracing.board.start_sampler()
    os.chmod(tracing.board.socket, 0)
    tracing.start_exporter()  # as root too, since it drops its capabilities
    tracing.exporter.wait_for(lambda: "usermod -aG gpuring" in tracing.exporter.log, "the remedy")
    os.chmod(tracing.board.socket, 0o600)
    tracing.start_traced()
    assert_records(tracing)


def test_a_gpu_that_appears_late_joins_a_running_trace(make_tracing):
    tracing = make_tracing("rk3568,run=off,bound=off")
    tracing.board.start_sampler()
    tracing.start_traced()
    tracing.start_exporter()
    recording = tracing.begin(source("gpu.counters.panfrost"), wait=False)
    tracing.exporter.wait_for(lambda: "find a GPU" in tracing.exporter.log, "it to wait")
    tracing.board.set(bound=True)
    tracing.board.wait_samples()
    truth = tracing.board.play(frames=2)
    assert_sums(recording.finish(), truth.counters)


@pytest.mark.parametrize("known_before", [False, True])
def test_a_sampler_that_starts_late_joins_a_long_trace_in_order(make_tracing, known_before):
    tracing = make_tracing()
    if known_before:
        tracing.start_all().sampler.stop()
    else:
        tracing.start_traced()
        tracing.start_exporter()
    recording = tracing.begin(source() + INTO_FILE, wait=known_before)
    sizes = set()
    wait_for(lambda: recording.path.exists() and (
        sizes.add(recording.path.stat().st_size) or len(sizes) > 5), "several writes of the file")
    tracing.board.start_sampler()
    tracing.board.wait_samples(20)
    truth = tracing.board.play(frames=2)
    trace = recording.finish()
    assert_sums(trace, truth.counters)
    causes = {cause for cause, _, _ in trace.gaps()}
    assert causes == ({"sampler-restart"} if known_before else set())
    assert trace.problems() == {}


def test_traced_is_killed_mid_trace(tracing):
    tracing.begin(source())
    tracing.board.wait_samples(20)
    tracing.traced.stop(signal.SIGKILL)
    tracing.board.wait(lambda truth: not truth.counting, "the counters to go off")
    tracing.start_traced()
    assert_records(tracing)


def test_the_sampler_is_killed_mid_trace_and_comes_back(tracing):
    recording = tracing.begin(source())
    tracing.board.play(frames=2)
    tracing.board.wait_samples()
    tracing.sampler.stop(signal.SIGKILL)
    tracing.board.wait(lambda truth: not truth.counting, "the counters to go off")
    tracing.board.start_sampler()
    tracing.board.wait_samples(20)
    truth = tracing.board.play(frames=2)
    trace = recording.finish()
    assert_sums(trace, truth.counters)
    assert [cause for cause, _, _ in trace.gaps()] == ["sampler-restart"]
    assert trace.problems() == {}


def test_a_trace_without_the_sampler_is_all_gap(tracing):
    tracing.sampler.stop(signal.SIGKILL)
    trace = tracing.begin(source(ids=[0])).finish()
    causes, _, durations = zip(*trace.gaps())
    times = trace.sample_times()
    assert set(causes) == {"sampler-restart"} and sum(durations) == times[-1] - times[0]


def test_a_stalled_sampler_does_not_hold_up_the_end_of_a_trace(tracing):
    recording = tracing.begin(source(ids=[0]))
    truth = tracing.board.play(frames=2)
    tracing.board.wait_samples()
    tracing.sampler.send_signal(signal.SIGSTOP)
    trace = recording.finish()
    assert trace.sums() == {"GPU_ACTIVE": truth.counters["GPU_ACTIVE"]}
    assert [cause for cause, _, _ in trace.gaps()] == ["timeout"]
    assert trace.problems() == {}


def test_a_stalled_sampler_makes_no_flush_time_out_though_they_overlap(tracing):
    recordings = [tracing.begin(source(ids=[0]) + f"flush_period_ms: {ms} flush_timeout_ms: 3000")
                  for ms in (130, 170)]
    tracing.sampler.send_signal(signal.SIGSTOP)
    time.sleep(4)
    tracing.sampler.send_signal(signal.SIGCONT)
    traces = [recording.finish() for recording in recordings]
    assert "timed out" not in tracing.traced.log
    assert [trace.problems() for trace in traces] == [{}, {}]


def test_a_stalled_traced_and_a_full_buffer_cost_resolution_only(make_tracing):
    tracing = make_tracing("rk3568,run=off,workload=bench-busy").start_all()
    recording = tracing.begin(source(period_ns=100_000) + TINY_SHARED_MEMORY)
    tracing.traced.send_signal(signal.SIGSTOP)
    truth = tracing.board.play(frames=10)
    tracing.board.wait_samples(2000)
    tracing.traced.send_signal(signal.SIGCONT)
    trace = recording.finish()
    assert_sums(trace, truth.counters)
    assert any(name == "merged: slow-reader" for _, name, *_ in trace.slices())
    assert trace.problems() == {}


def test_a_buffer_that_is_always_full_still_answers_flushes_and_the_stop(make_tracing):
    tracing = make_tracing("rk3568,workload=bench-busy").start_all()
    recording = tracing.begin(source(period_ns=100_000) + TINY_SHARED_MEMORY
                              + "flush_period_ms: 100 flush_timeout_ms: 3000")
    tracing.board.wait_samples(10_000)
    end_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    trace = recording.finish()
    assert "Timeout" not in tracing.traced.log and "timed out" not in tracing.traced.log
    assert trace.query("select max(ts) as ts from counter")[0]["ts"] > end_ns
    assert trace.problems() == {}


def test_a_signal_hands_the_last_samples_to_a_running_trace(tracing):
    recording = tracing.begin(source())
    truth = tracing.board.play(frames=2)
    assert tracing.exporter.stop() == 0
    assert_sums(recording.finish(), truth.counters)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_exporter_restarted_mid_trace_marks_its_absence(tracing, ending):
    recording = tracing.begin(source(ids=[0]) + INTO_FILE)
    tracing.board.play(frames=2)
    wait_for(lambda: b"GPU_ACTIVE" in recording.path.read_bytes(), "the first descriptor")
    stopped_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    tracing.exporter.stop(ending)
    tracing.board.wait(lambda truth: not truth.counting, "the counters to go off")
    restarted_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    before = tracing.board.truth().counters["GPU_ACTIVE"]
    tracing.start_exporter()
    tracing.board.wait_samples(20)
    total = tracing.board.play(frames=2).counters["GPU_ACTIVE"]
    trace = recording.finish()

    [later] = trace.query(f"select sum(value) as sum from counter where ts > {restarted_ns}")
    assert later["sum"] == total - before
    *gaps, joined = trace.query("select name, ts, dur from slice where name glob 'unmeasured*' "
                                "order by ts")
    assert joined["name"] == "unmeasured until here: exporter-joined"
    assert joined["ts"] > restarted_ns
    if ending == signal.SIGTERM:
        [gap] = gaps
        assert gap["name"] == "unmeasured: exporter-stopped"
        assert stopped_ns < gap["ts"] < restarted_ns and gap["ts"] + gap["dur"] == joined["ts"]
        assert trace.imported_sums() == {"GPU_ACTIVE": total}
    assert trace.problems() == {}


def test_a_trace_that_never_starts_still_gets_its_stop_answered(tracing):
    recording = tracing.begin(source() + """
        trigger_config { trigger_mode: START_TRACING trigger_timeout_ms: 200
                         triggers { name: "never" stop_delay_ms: 100 } }""", wait=False)
    recording.process.wait(PATIENCE_S)
    assert tracing.board.truth().enables == 0 and "Timeout" not in tracing.traced.log


@pytest.mark.parametrize("answer", [
    b"\xff\xff\xff\xff", struct.pack("<I", 3) + b"\xff\xff\xff", struct.pack("<I", 2) + b"\x3a\0",
    struct.pack("<I", 0), struct.pack("<I", 50) + b"short"])
def test_a_malformed_frame_only_ends_the_connection(board, answer):
    tracing = Tracing(board)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE_S)
        listener.bind(str(tracing.socket))
        listener.listen()
        tracing.start_exporter()
        for _ in range(2):
            with listener.accept()[0] as connection:
                assert b"ProducerPort" in connection.recv(100)
                connection.sendall(answer)
                if answer.endswith(b"short"):
                    connection.shutdown(socket.SHUT_WR)
                assert connection.recv(100) == b""
    assert tracing.exporter.log.count("lost traced") == 1
    assert tracing.exporter.stop() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start traced as another user")
@pytest.mark.parametrize("groups", [[], [GROUP]])
def test_only_a_member_of_the_group_gets_the_counters(make_tracing, groups):
    tracing = make_tracing()
    tracing.board.start_sampler()
    os.chown(tracing.board.socket, 0, GROUP)
    os.chmod(tracing.board.socket, 0o660)
    tracing.board.folder.chmod(0o777)
    # The capability lets the stranger run a traced that was unpacked in root's home.
    tracing.start_traced(umask=0, under=[
        "setpriv", f"--reuid={STRANGER}", f"--regid={STRANGER}",
        f"--groups={groups[0]}" if groups else "--clear-groups",
        "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"])
    tracing.start_exporter()
    if groups:
        assert_records(tracing)
    else:
        tracing.exporter.wait_for(lambda: "may not have the counters" in tracing.exporter.log)
        assert tracing.sources() == {}


def test_readiness_and_the_watchdog_need_neither_service(board):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.settimeout(PATIENCE_S)
        systemd.bind(str(board.folder / "notify"))
        tracing = Tracing(board)
        tracing.env.update(NOTIFY_SOCKET=systemd.getsockname(), WATCHDOG_USEC="50000")
        tracing.start_exporter()
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
