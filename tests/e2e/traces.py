"""Reading Perfetto traces in tests: decoded by protoc, or queried in trace_processor."""

import codecs
import csv
import io
import shutil
import subprocess
import zlib
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

import pytest

SCHEMA = Path(__file__).parents[2] / "exporter/perfetto/trace.proto"
# These are not errors to trace_processor, but each means that something of ours was skipped.
MILD_STATS = ("track_event_parser_errors", "traced_chunks_discarded", "gpu_counters_missing_spec")
PROBLEMS = ("select name as stat, value from stats where value > 0 and "
            f"(severity in ('error', 'data_loss') or name in {MILD_STATS})")


class Message(dict):
    """Maps each field to the list of its values; `message.field` is the first, or None."""

    def __missing__(self, name):
        return []

    def __getattr__(self, name):
        return next(iter(self[name]), None)


@lru_cache(maxsize=4096)  # ids and zeros are most of a trace
def parse_scalar(text):
    if text[0] == '"':
        content = codecs.escape_decode(text[1:-1])[0]
        return content.decode(errors="surrogateescape")
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text, text)


def decode(data, message="Trace", schema=SCHEMA):
    """Decodes with protoc, which fails on malformed data. Unknown fields go by their numbers."""
    text = subprocess.run(
        ["protoc", f"-I{schema.parent}", f"-I{SCHEMA.parent}", f"--decode={message}", schema.name],
        input=data, capture_output=True, check=True,
    ).stdout.decode()
    open_messages = [Message()]
    for line in text.splitlines():
        name, _, value = line.strip().partition(" ")
        if name == "}":
            open_messages.pop()
        elif value == "{":
            child = Message()
            open_messages[-1].setdefault(name, []).append(child)
            open_messages.append(child)
        else:
            open_messages[-1].setdefault(name[:-1], []).append(parse_scalar(value))
    return open_messages[0]


def decode_packets(data):
    for packet in decode(data)["packet"]:
        if packet.compressed_packets:
            deflated = packet.compressed_packets.encode(errors="surrogateescape")
            yield from decode_packets(zlib.decompress(deflated))
        else:
            yield packet


class Trace:
    def __init__(self, path):
        self.path = Path(path)
        self._problems = None

    @cached_property
    def packets(self):
        """Every packet in file order, deflated ones unpacked."""
        return list(decode_packets(self.path.read_bytes()))

    def payloads(self, field):
        """[(timestamp, payload)] of the packets that have a field, such as "track_event"."""
        return [(packet.timestamp, packet[field][0]) for packet in self.packets if packet[field]]

    @cached_property
    def specs(self):
        """{counter id: (gpu, spec)}, from inline descriptors and else from interned ones."""
        holders = [data.gpu_counter_descriptors for _, data in self.payloads("interned_data")]
        holders += [event for _, event in self.payloads("gpu_counter_event")]
        return {
            spec.counter_id: (holder.gpu_id or 0, spec)
            for holder in holders if holder and holder.counter_descriptor
            for spec in holder.counter_descriptor["specs"]
        }

    def sample_times(self):
        """The timestamp of every counter packet, the baseline and empty ones included."""
        events = self.payloads("gpu_counter_event")
        return [ts for ts, event in events if not event.counter_descriptor]

    @cached_property
    def series(self):
        """{gpu: what counters() gives}."""
        series = defaultdict(lambda: defaultdict(list))
        names = {number: (gpu, spec.name) for number, (gpu, spec) in self.specs.items()}
        for ts, event in self.payloads("gpu_counter_event"):
            for counter in event["counters"]:
                gpu, name = names[counter["counter_id"][0]]
                series[gpu][name].append((ts, (counter["int_value"] or counter["double_value"])[0]))
        return series

    def counters(self, gpu=0):
        """{name: [(timestamp, value)]} as written: a value covers the time since the one before."""
        return dict(self.series[gpu])

    def sums(self, gpu=0):
        """{name: the sum of its values}."""
        return {name: sum(v for _, v in series) for name, series in self.counters(gpu).items()}

    def slices(self):
        """[(track name, slice name, start, duration, {argument: value})] of the track events."""
        names = {track.uuid: track.name for _, track in self.payloads("track_descriptor")}
        events = self.payloads("track_event")
        return [
            (names[event.track_uuid], event.name, ts,
             events[position + 1][0] - ts if event.type == "BEGIN" else 0, arguments_of(event))
            for position, (ts, event) in enumerate(events) if event.type in ("BEGIN", "INSTANT")
        ]

    def gaps(self, feed="counters"):
        """[(cause, start, duration)] of the slices that mark unmeasured time."""
        return [
            (arguments["cause"], ts, dur) for track, _, ts, dur, arguments in self.slices()
            if track == f"Gaps in {feed}" and arguments.get("unmeasured_ns")
        ]

    def query(self, sql):
        """The rows of a query as dicts, NULL as None. Skips the test without trace_processor."""
        if not shutil.which("trace_processor_shell"):
            pytest.skip("trace_processor_shell is not on PATH")
        # Loading is what takes the time, so each load answers problems() too.
        result = subprocess.run(["trace_processor_shell", "-Q", f"{sql}; {PROBLEMS}", self.path],
                                capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        answer, header, stats = result.stdout.rpartition('"stat","value"')
        assert header, result.stdout
        self._problems = {row["stat"]: row["value"] for row in parse_rows(header + stats)}
        return parse_rows(answer)

    def imported_sums(self, gpu=0):
        """The same as sums(), from trace_processor's tables."""
        rows = self.query(
            "select name, sum(value) as sum from counter join gpu_counter_track track "
            f"on track.id = track_id where gpu_id = {gpu} group by track.id"
        )
        return {row["name"]: row["sum"] for row in rows}

    def problems(self):
        """{stat: value} for whatever trace_processor counts as an error or as lost data."""
        if self._problems is None:
            self.query("select 1")
        return self._problems


def assert_sums(trace, expected, gpu=0):
    """Each expected counter is in the trace and has exactly that sum."""
    sums = trace.sums(gpu)
    assert any(expected.values())
    assert {name: sums.get(name) for name in expected} == dict(expected)


def arguments_of(event):
    kinds = ("uint_value", "int_value", "double_value", "string_value")
    return {
        annotation.name: next(annotation[kind][0] for kind in kinds if annotation[kind])
        for annotation in event["debug_annotations"]
    }


def parse_rows(text):
    return [{name: parse_cell(cell) for name, cell in row.items()}
            for row in csv.DictReader(io.StringIO(text.strip()))]


def parse_cell(cell):
    if cell == "[NULL]":
        return None
    return parse_scalar(cell) if cell[:1].isdigit() or cell[:1] == "-" else cell
