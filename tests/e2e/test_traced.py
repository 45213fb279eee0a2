"""The live producer against the real traced and perfetto: configs, and what they record."""

import collections
import itertools
import statistics
import time

import pytest

from graphics import software_env
from harness import BUILD, SOURCE, wait_for
from traces import assert_sums
from perfetto_tools import INTO_FILE, source

# Names in a config for pps-producer, with their ids on a Mali-G52.
PPS_IDS = {0: "GPU_ACTIVE", 2: "JS0_JOBS", 86: "FRAG_ACTIVE"}
CTS_GROUPS = {2, 3, 4, 5, 6}  # vertices, fragments, primitives, memory, compute


def names_in(trace):
    return {spec.name for _, spec in trace.specs.values()}


def test_the_sources_are_listed_and_nothing_runs_before_a_trace(tracing):
    listing = tracing.query("--query").stdout.decode()
    assert "gpu.counters.panfrost" in listing and "gpuring" in listing
    assert set(tracing.sources()) == {"gpu.counters", "gpu.counters.panfrost"}
    assert tracing.board.truth().enables == 0


def test_the_smallest_config_records_everything_exactly(tracing):
    trace, truth = tracing.record(source("gpu.counters.panfrost"))
    assert_sums(trace, truth.counters)
    assert {"gpu_busy", "clock", "temperature"} <= names_in(trace)
    tracing.board.wait(lambda truth: not truth.counting, "the counters to go off")
    imported = trace.imported_sums()
    assert {name: imported[name] for name in truth.counters} == truth.counters
    assert trace.problems() == {}


def test_ids_are_pps_producers_and_unknown_ones_cost_one_line(tracing):
    trace, truth = tracing.record(source("gpu.counters.panfrost", ids=[*PPS_IDS, 255, 65536]))
    assert {number: spec.name for number, (_, spec) in trace.specs.items()} == PPS_IDS
    assert_sums(trace, {name: truth.counters[name] for name in PPS_IDS.values()})
    [line] = [line for line in tracing.exporter.log.splitlines() if "unknown" in line]
    assert "255 65536" in line


def test_names_and_globs_reach_every_feed(tracing):
    recording = tracing.begin(source(names=["JS0_J*", "FRAG_ACTIVE.core0", "memory_resident"]))
    truth = tracing.board.play(frames=3)
    trace = recording.finish()
    assert names_in(trace) == {"JS0_JOBS", "FRAG_ACTIVE.core0", "memory_resident"}
    assert trace.sums()["FRAG_ACTIVE.core0"] == truth.cores["FRAG_ACTIVE.core0"]
    processes = {track.process.process_name
                 for _, track in trace.payloads("track_descriptor") if track.process}
    assert processes == {"game", "weston"}
    assert trace.problems() == {}


def test_an_id_reaches_a_single_core(tracing):
    name = "FRAG_ACTIVE.core0"
    [number] = tracing.begin(source(names=[name])).finish().specs
    trace, truth = tracing.record(source(ids=[number]), frames=2)
    assert trace.sums() == {name: truth.cores[name]}


@pytest.mark.parametrize("asked_ns, granted_ns", [(0, 10**6), (1, 10**5), (2**63, 3600 * 10**9)])
def test_a_period_out_of_range_is_clamped(tracing, asked_ns, granted_ns):
    trace, truth = tracing.record(source(period_ns=asked_ns, ids=[0]), frames=1)
    periods = {arguments["period_ns"] for track, *_, arguments in trace.slices()
               if track == "Sampling"}
    assert periods == {granted_ns}
    assert trace.sums() == {"GPU_ACTIVE": truth.counters["GPU_ACTIVE"]}


def test_concurrent_traces_have_their_own_periods_and_counters(tracing):
    fast = tracing.begin(source(ids=[0, 2]))
    early = tracing.board.play(frames=3).counters
    slow = tracing.begin(source(period_ns=20_000_000, names=["GPU_ACTIVE", "FRAG_A*"]))
    total = tracing.board.play(frames=10).counters
    slow, fast = slow.finish(), fast.finish()
    assert fast.sums() == {name: total[name] for name in ("GPU_ACTIVE", "JS0_JOBS")}
    assert slow.sums() == {name: total[name] - early[name]
                           for name in ("GPU_ACTIVE", "FRAG_ACTIVE")}
    assert len(fast.sample_times()) > 3 * len(slow.sample_times())
    assert slow.problems() == fast.problems() == {}


def test_a_counter_named_through_two_sources_is_recorded_once(tracing):
    trace, truth = tracing.record(source(ids=[0, 2]) + source("gpu.counters.panfrost", ids=[0, 86]))
    assert trace.sums() == {name: truth.counters[name] for name in PPS_IDS.values()}
    assert trace.problems() == {}


def test_two_gpus(make_tracing):
    tracing = make_tracing("rk3568+rk3399,run=off").start_all()
    recording = tracing.begin(source("gpu.counters.panfrost"))
    truths = [tracing.board.play(frames=2 + gpu, gpu=gpu) for gpu in (0, 1)]
    trace = recording.finish()
    for gpu, truth in enumerate(truths):
        assert_sums(trace, truth.counters, gpu)
    second_only, _ = tracing.record(source(ids=[100_000]), frames=1)
    assert [(gpu, spec.name) for gpu, spec in second_only.specs.values()] == [(1, "GPU_ACTIVE")]
    assert trace.imported_sums(1)["GPU_ACTIVE"] == truths[1].counters["GPU_ACTIVE"]
    assert trace.problems() == {}


def test_flushes_and_clears_lose_nothing_from_a_long_trace(tracing):
    recording = tracing.begin(
        source() + INTO_FILE + "incremental_state_config { clear_period_ms: 70 }", size_kb=4096)
    truth = tracing.board.play(frames=30)
    wait_for(lambda: recording.path.stat().st_size > 100_000, "the file to grow")
    trace = recording.finish()
    assert_sums(trace, truth.counters)
    assert sum(packet.sequence_flags == 1 for packet in trace.packets) > 3
    assert trace.imported_sums()["GPU_ACTIVE"] == truth.counters["GPU_ACTIVE"]
    assert trace.problems() == {}


@pytest.mark.parametrize("clears", ["", "incremental_state_config { clear_period_ms: 100 }"])
def test_a_wrapped_ring_keeps_names_and_units(make_tracing, clears):
    tracing = make_tracing("rk3568,workload=bench-busy").start_all()
    first = tracing.begin(source() + clears, size_kb=512)
    tracing.board.wait_samples(500)
    second = tracing.begin(source(period_ns=10_000_000))
    tracing.board.wait_samples(300)
    wrapped, whole = first.finish(), second.finish()
    assert not any(event.counter_descriptor for _, event in wrapped.payloads("gpu_counter_event"))
    assert names_in(wrapped) == names_in(whole)
    units = "select name, unit from gpu_counter_track order by name"
    assert wrapped.query(units) == whole.query(units)
    assert wrapped.problems() == whole.problems() == {}
    assert wrapped.imported_sums()["GPU_ACTIVE"] > 0


@pytest.mark.parametrize("name", ["sm8550", "sdm845"])
def test_adreno_by_either_path(make_tracing, name):
    countable = "PERF_RB_Z_PASS"
    tracing = make_tracing(name).start_all()
    traces = []
    for names in ([], ["gpu_busy", countable], ["gpu_busy", "NO_SUCH_COUNTABLE"]):
        recording = tracing.begin(source("gpu.counters.msm", 10_000_000, names=names))
        tracing.board.wait_samples(10)
        traces.append(recording.finish())
    everything, added, refused = traces
    assert all(trace.sums()["gpu_busy"] > 0 for trace in traces)
    assert len(names_in(everything)) > 30
    assert names_in(added) == {"gpu_busy", countable} and added.sums()[countable] > 0
    assert names_in(refused) == {"gpu_busy"} and "NO_SUCH_COUNTABLE" in tracing.exporter.log
    assert everything.problems() == {}


def test_a_gpu_without_counters_still_has_a_source(make_tracing):
    tracing = make_tracing("rk3588,clock=600000000").start_all()
    trace = tracing.begin(source("gpu.counters.panthor")).finish()
    assert trace.counters()["clock"][-1][1] == 600e6


def test_an_applications_frames_and_passes_reach_a_trace_that_asks(make_tracing):
    if not (application := BUILD / "examples/trace-gles").exists():
        pytest.skip("trace-gles needs headers that are not installed")
    tracing = make_tracing("rk3568")
    events = tracing.board.folder / "events.sock"
    tracing.start_all("--events-socket", events)
    recording = tracing.begin(source(ids=[0]) + source("gpu.renderstages"))
    result = tracing.board.run(application, 10, env=software_env(GPURING_EVENTS=events))
    assert result.returncode == 0, result.stderr
    trace = recording.finish()
    frames = [start for track, _, start, _, _ in trace.slices() if track == "Frames"]
    times = trace.sample_times()
    assert len(frames) >= 5 and times[0] < min(frames) and max(frames) < times[-1]
    assert len(trace.payloads("gpu_render_stage_event")) >= 5
    assert trace.query("select distinct process.name from gpu_slice join process using (upid)") == [
        {"name": "trace-gles"}]
    assert trace.problems() == {}


@pytest.mark.parametrize("path", sorted(SOURCE.glob("config/*.pbtxt")), ids=lambda path: path.stem)
def test_the_sample_configs_record(make_tracing, path):
    tracing = make_tracing("rk3568,workload=bench-busy").start_all()
    recording = tracing.begin(path.read_text(), size_kb=None)
    tracing.board.wait_samples()
    trace = recording.finish()
    assert trace.sums()["gpu_busy"] > 0 and "unknown" not in tracing.exporter.log
    assert trace.problems() == {}


class TestAndroidCompatibility:
    """The checks that Android's compatibility suite makes of a `gpu.counters` source."""

    @staticmethod
    def registered(tracing):
        return tracing.sources()["gpu.counters"].counters["specs"]

    @pytest.mark.parametrize("board_name", ["rk3568", "rk3399", "sm8550"])
    def test_the_registered_descriptor(self, make_tracing, board_name):
        specs = self.registered(make_tracing(board_name).start_all())
        assert len({spec.counter_id for spec in specs}) == len(specs)
        assert all(spec.name and spec.description for spec in specs)
        assert any(spec.select_by_default for spec in specs)
        assert CTS_GROUPS <= {spec.groups for spec in specs}

    def test_the_inline_descriptor_has_the_registered_ids(self, tracing):
        ids = {spec.counter_id for spec in self.registered(tracing)}
        trace, _ = tracing.record(source(ids=ids), frames=1)
        inline = [(ts, event) for ts, event in trace.payloads("gpu_counter_event")
                  if event.counter_descriptor]
        assert all(ts == 0 and not event["counters"] for ts, event in inline)
        assert sorted(spec.counter_id for _, event in inline
                      for spec in event.counter_descriptor["specs"]) == sorted(ids)

    @pytest.mark.parametrize("period_ns", [5_000_000, 1_000_000])
    def test_a_trace_of_the_defaults(self, make_tracing, period_ns):
        tracing = make_tracing("rk3568,workload=steady,load=10").start_all()
        defaults = [spec for spec in self.registered(tracing) if spec.select_by_default]
        recording = tracing.begin(source(period_ns=period_ns, ids=[s.counter_id for s in defaults])
                                  + "flush_period_ms: 100")
        tracing.board.wait_samples(200_000_000 // period_ns)
        tracing.board.set(load=90)
        change_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        tracing.board.wait_samples(200_000_000 // period_ns)
        trace = recording.finish()
        counters = trace.counters()
        assert set(counters) == {spec.name for spec in defaults}

        times = trace.sample_times()
        tenths = collections.Counter((b - a) * 10 // period_ns
                                     for a, b in itertools.pairwise(times))
        assert 5 < tenths.most_common(1)[0][0] < 15

        for series in counters.values():
            assert "000" not in "".join("0" if value == 0 else "1" for _, value in series)

        [busy] = [spec for spec in defaults if spec.name == "gpu_busy"]
        assert busy.numerator_units == "PERCENT" and not busy.denominator_units
        series = counters["gpu_busy"]
        light = mean_drawn([point for point in series if point[0] < change_ns])
        assert mean_drawn([point for point in series if point[0] >= change_ns]) > 2 * light


def mean_drawn(series):
    """Weighted as the viewer draws it: each value back to the point before."""
    return statistics.fmean([value for _, value in series[1:]],
                            [b[0] - a[0] for a, b in itertools.pairwise(series)])
