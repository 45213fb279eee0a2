"""Running gpuring-exporter, and reading its JSON lines."""

import collections

from harness import json_lines, program


def start_exporter(board, *flags, format="json", path=None, under=(), **options):
    """Starts a recording into a file, and returns once it has begun. `path` names the file."""
    path = path or board.folder / f"recording{len(board.processes)}"
    exporter = board.start(*under, program("gpuring-exporter"), "--format", format,
                           "--output", path, *flags, **options)
    exporter.path = path
    exporter.wait_for(lambda: path.exists() and path.stat().st_size, "the recording to begin")
    return exporter


def whole_lines(path):
    """Like json_lines(), but a torn last line is an error."""
    text = path.read_text()
    assert text.endswith("\n")
    return json_lines(text)


def intervals(lines, feed="counters", gpu=0):
    """A feed's samples and gaps, checked to follow each other from its baseline without a hole."""
    described = next(line for line in lines if line["type"] == "gpu" and line["gpu"] == gpu)
    found = [line for line in lines if line.get("feed") == feed and line["gpu"] == gpu]
    position = described["feeds"][feed]["baseline_ns"]
    for line in found:
        assert line["ts_ns"] - line["dur_ns"] == position, line
        position = line["ts_ns"]
    return found


def sums(lines, feed="counters", gpu=0):
    totals = collections.Counter()
    for line in intervals(lines, feed, gpu):
        totals.update(line.get("values", {}))
    return totals


def assert_exact(totals, expected):
    assert sum(expected.values()) > 0
    assert {name: totals[name] for name in expected} == dict(expected)


def written_fields(lines, gpu=0):
    """{(feed, name): description}"""
    return {(field["feed"], field["name"]): field for line in lines
            if line["type"] == "gpu" and line["gpu"] == gpu for field in line["counters"]}
