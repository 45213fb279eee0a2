"""The file for node_exporter: conventional, exact, and never stale."""

import http.client
import re
import signal
import socket
import subprocess

import pytest

from harness import wait_for

ALL = "*,*.*"
GAME = ('{gpu="0",cgroup="/user.slice/user-1000.slice/session-1.scope",unit="session-1.scope",'
        'engine="fragment"}')


def parse(text):
    rows = [line.rsplit(" ", 1) for line in text.split("\n") if line.startswith("gpuring_")]
    series = {name.removeprefix("gpuring_"): float(value) for name, value in rows}
    assert len(series) == len(rows), "a series is given twice"
    return series


class Publisher:
    def __init__(self, board, *flags):
        self.folder = board.folder / "textfiles"
        self.folder.mkdir()
        self.path = self.folder / "gpuring.prom"
        self.process = board.start("gpuring-exporter", "--format", "prometheus", "--output",
                                   self.path, "--period", "100ms", *flags)
        self.process.wait_for(self.path.exists)
        self.text = ""

    def wait(self, condition):
        """Returns the first page for which condition(series) holds, and keeps its text."""
        def check():
            self.text = self.path.read_text()
            return condition(series := parse(self.text)) and series

        return wait_for(check, "the Prometheus file")

    def wait_for_values(self):
        return self.wait(lambda series: series["up"] and all(
            value for name, value in series.items() if name.startswith(("measured", "feed_up"))))


def promtool_check(need, text):
    result = subprocess.run([need("promtool"), "check", "metrics"], input=text, text=True,
                            capture_output=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("spec", ["rk3568", "h6,kernel=6.1", "mt8395+rk3399", "rk3588", "sdm845",
                                  "sm8550"])
def test_every_name_passes_promtool(make_board, need, spec):
    board = make_board(spec)
    board.start_sampler()
    publisher = Publisher(board, "--counters", "*" if spec[0] == "s" or spec == "rk3588" else ALL)
    assert 'clock_hertz{gpu="0"}' in publisher.wait_for_values()
    promtool_check(need, publisher.text)


def test_by_default_it_has_services_and_leaves_the_counters_off(board, sampler):
    board.set(temperature=61, clock=400_000_000)
    enables = board.truth().enables
    publisher = Publisher(board)
    series = publisher.wait_for_values()
    assert series['temperature_celsius{gpu="0"}'] == 61
    assert series['clock_hertz{gpu="0"}'] == 400e6
    assert 0 <= series['engine_busy_ratio{gpu="0"}'] <= 1
    assert 'simulated="true"' in publisher.text
    total = "cgroup_engine_busy_seconds_total" + GAME
    publisher.wait(lambda later: later.get(total, 0) > series[total] + 0.1)
    assert board.truth().enables == enables
    assert publisher.path.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("board", ["rk3568,run=off"], indirect=True)
def test_totals_equal_the_models(board, sampler):
    publisher = Publisher(board, "--counters", "*")
    publisher.wait_for_values()
    counters = board.play(frames=15).counters
    assert counters["GPU_ACTIVE"] > 0
    publisher.wait(lambda series: all(
        series.get(f'hardware_events_total{{gpu="0",event="{name}"}}') == total
        for name, total in counters.items()))


def test_a_rate_covers_its_whole_period_though_an_adreno_wakes_in_it(make_board):
    board = make_board("sm8550,workload=sleepy")
    board.start_sampler()
    publisher = Publisher(board, "--counters", "gpu_busy,vertex_rate", "--period", "1200ms")
    first = publisher.wait(lambda series: 'gpu_busy_ratio{gpu="0"}' in series)
    partly = 'partly_measured_seconds_total{gpu="0",feed="counters"}'
    series = publisher.wait(lambda later: later[partly] > first[partly])
    assert series['gpu_busy_ratio{gpu="0"}'] == pytest.approx(50 / 400, rel=0.1)


def test_the_feeds_of_two_gpus_advance_together_from_page_to_page(make_board):
    board = make_board("rk3568+rk3399")
    board.start_sampler()
    publisher = Publisher(board, "--counters", "default,gpu_busy")
    before = publisher.wait_for_values()
    for _ in range(10):
        series = publisher.wait(lambda later: later != before)
        assert all(series[name] > before[name] for name in series if name.startswith("measured"))
        before = series


def test_it_waits_for_the_sampler_and_outlives_it(board):
    def is_down(series):
        return not series["up"] and not any("clock" in name or "busy" in name for name in series)

    publisher = Publisher(board)
    assert is_down(parse(publisher.path.read_text()))
    assert publisher.process.log == ""
    sampler = board.start_sampler()
    publisher.wait_for_values()

    sampler.send_signal(signal.SIGSTOP)
    publisher.wait(is_down)
    sampler.send_signal(signal.SIGCONT)
    before = publisher.wait_for_values()

    sampler.destroy()
    publisher.wait(is_down)
    board.start_sampler()
    after = publisher.wait_for_values()
    assert after['gap_seconds_total{gpu="0",feed="device",cause="sampler-restart"}'] > 0
    total = 'engine_busy_seconds_total{gpu="0",engine="fragment"}'
    assert after[total] >= before[total] > 0


def test_a_gap_hides_the_feeds_values(make_board):
    board = make_board("rk3568,taken=on")
    board.start_sampler()
    publisher = Publisher(board, "--counters", "gpu_busy,clock")
    series = publisher.wait(lambda series: 'clock_hertz{gpu="0"}' in series and any(
        value for name, value in series.items() if re.match('gap.*"counters".*taken', name)))
    assert series['feed_up{gpu="0",feed="counters"}'] == 0
    assert 'gpu_busy_ratio{gpu="0"}' not in series
    board.set(taken=False)
    assert 'gpu_busy_ratio{gpu="0"}' in publisher.wait_for_values()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_value_outlives_the_exporter(board, sampler, number):
    publisher = Publisher(board)
    publisher.wait_for_values()
    assert publisher.process.stop(number) == (0 if number == signal.SIGTERM else -number)
    assert set(publisher.wait(lambda series: not series["up"])) == {"up",
                                                                    "updated_timestamp_seconds"}
    assert list(publisher.folder.iterdir()) == [publisher.path]


def test_only_its_own_file_is_replaced(run, tmp_path):
    command = ("gpuring-exporter", "--format", "prometheus", "--duration", "1ms", "--output")
    (tmp_path / "a.prom").write_text("precious")
    assert run(*command, "a.prom").returncode == 1
    assert (tmp_path / "a.prom").read_text() == "precious"
    assert run(*command, "a.prom", "--force").returncode == 0
    assert run(*command, "a.prom").returncode == 0
    result = run(*command, "absent/a.prom")
    assert result.returncode == 1 and "folder must exist" in result.stderr


def scrape(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    except ConnectionError:
        return ""
    finally:
        connection.close()


def test_node_exporter_serves_it_with_hostile_cgroups(board, need):
    for pid, cgroup in enumerate(['/a"} 1\\x2d.service/inner', "/b\x1b", "/b\x01"], 9001):
        board.add_client(pid, percent=5, cgroup=cgroup)
    board.start_sampler()
    publisher = Publisher(board)
    publisher.wait_for_values()
    promtool_check(need, publisher.text)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    node = board.start(need("prometheus-node-exporter"), f"--web.listen-address=127.0.0.1:{port}",
                       "--collector.disable-defaults", "--collector.textfile",
                       f"--collector.textfile.directory={publisher.folder}", env={})
    node.wait_for(lambda: "Listening on" in node.log)
    text = node.wait_for(lambda: "gpuring_clock_hertz" in (page := scrape(port)) and page)
    assert r'unit="a\"} 1\\x2d.service"' in text and 'cgroup="/b?"' in text
    # The file is replaced ten times a second, and must never be seen half written.
    for _ in range(30):
        text = scrape(port)
        assert "\nnode_textfile_scrape_error 0\n" in text and "up" in parse(text)


def test_a_failed_write_is_said_once_and_tried_again(board, sampler):
    publisher = Publisher(board)
    publisher.wait_for_values()
    publisher.folder.rename(board.folder / "moved")
    publisher.process.wait_for(lambda: "cannot replace" in publisher.process.log)
    publisher.folder.mkdir()
    publisher.process.wait_for(publisher.path.exists)
    assert publisher.wait_for_values() and publisher.process.log.count("cannot replace") == 1


def test_the_default_selection_takes_only_the_hardware_metrics_named(board, sampler):
    series = Publisher(board, "--counters", "default,gpu_busy").wait_for_values()
    assert {'gpu_busy_ratio{gpu="0"}', 'clock_hertz{gpu="0"}'} <= set(series)
    assert 'tiler_util_ratio{gpu="0"}' not in series
