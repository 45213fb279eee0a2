"""The sampler as a daemon: demand, several clients, restarts, privileges and limits."""

import os
import re
import signal
import socket
import statistics
import struct
import time
from pathlib import Path

import pytest

from harness import BUILD, wait_for
from reading import MS, Reader, causes, total

REQUEST_BYTES = 1128
LIST, ATTACH, SYNC = 1, 2, 3
REFUSED, ATTACHED, SYNCED = 1, 4, 5


def keeper_of(sampler):
    """Once the sampler has answered a client."""
    return int(Path(f"/proc/{sampler.pid}/task/{sampler.pid}/children").read_text())


def tasks(sampler):
    return [task for pid in (sampler.pid, keeper_of(sampler))
            for task in Path(f"/proc/{pid}/task").iterdir()]


def request(kind, device="", period_ns=MS, feed=0, version=1):
    return struct.pack("<4I3Q64s", version, kind, feed, 0, period_ns, 50 * MS, 0,
                       device.encode()).ljust(REQUEST_BYTES, b"\0")


def connect(board):
    client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    client.settimeout(30)
    client.connect(board.socket)
    return client


def refusal(client):
    """The message of the refusal that ends a connection."""
    while True:
        try:
            reply = client.recv(4096)
        except ConnectionResetError:
            continue
        assert reply, "hung up without a word"
        if len(reply) > 1 and struct.unpack_from("<2I", reply)[1] == REFUSED:
            return reply[16:272].rstrip(b"\0").decode()


def device_of(board):
    return Path(board.truth().sysfs).name


@pytest.mark.parametrize("board", ["mt8192,run=off"], indirect=True)
def test_clients_at_different_periods_each_get_theirs_and_the_same_totals(board, sampler):
    periods_ns = [100_000, MS, 7 * MS, 100 * MS]
    readers = [Reader(board, period_ns, "GPU_ACTIVE", "FRAG_ACTIVE") for period_ns in periods_ns]
    truth = board.play(frames=40)
    for reader, period_ns in zip(readers, periods_ns):
        intervals = reader.finish()
        for name in reader.fields:
            assert total(intervals, name) == truth.counters[name] > 0
        assert statistics.median(each.dur_ns for each in intervals) == pytest.approx(period_ns,
                                                                                     rel=0.3)
    assert board.truth().enables == 1


def test_replies_carry_none_of_the_samplers_memory(board, sampler):
    position_end = 16 + 256 + 88  # the head, the message, and the shorter member of a union
    with connect(board) as client:
        for asked, answer in [(ATTACH, ATTACHED), *[(SYNC, SYNCED)] * 3]:
            client.send(request(asked, device_of(board)))
            while len(reply := client.recv(4096)) == 1:  # a wake-up
                pass
            assert struct.unpack_from("<2I", reply)[1] == answer
            assert set(reply[position_end:]) == {0}


def test_missed_ticks_are_counted_and_lose_nothing(make_board):
    board = make_board("rk3568,run=off")
    sampler = board.start_sampler()
    exporter = board.start("gpuring-exporter", "--format", "json", "--period", "2ms", "--counters",
                           "GPU_ACTIVE")
    board.wait_samples()
    sampler.send_signal(signal.SIGSTOP)
    board.set(frames=5)
    time.sleep(0.2)
    sampler.send_signal(signal.SIGCONT)
    board.wait_samples()
    assert exporter.stop() == 0
    samples = exporter.lines("sample")
    stalled = max(samples, key=lambda sample: sample["dur_ns"])
    assert stalled["dur_ns"] > 150 * MS
    assert stalled["missed_ticks"] == pytest.approx(stalled["dur_ns"] / (2 * MS) - 1, abs=1)
    assert sum(each["values"]["GPU_ACTIVE"]
               for each in samples) == board.truth().counters["GPU_ACTIVE"]


def test_with_no_client_nothing_wakes_and_the_gpu_sleeps(make_board):
    board = make_board("rk3568,run=off")
    sampler = board.start_sampler()
    assert board.run("gpuring-exporter", "--format", "json", "--duration", "200ms").returncode == 0
    board.wait(lambda truth: not (truth.powered or truth.unstable_ioctls or truth.profiling))

    def runs():
        return [(task / "schedstat").read_text() for task in tasks(sampler)]

    wait_for(lambda: all(") S " in (task / "stat").read_text() for task in tasks(sampler)))
    before = runs()
    time.sleep(1.2)
    assert runs() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_reader_outlives_the_sampler_and_reports_the_break(make_board, number):
    board = make_board("rk3568,run=off")
    sampler = board.start_sampler()
    reader = Reader(board, 20 * MS, "GPU_ACTIVE")
    board.play(frames=3)
    board.wait_samples()
    sampler.stop(number)
    board.wait(lambda truth: not truth.unstable_ioctls and not truth.counting)
    board.start_sampler()
    reader.wait_gap("sampler-restart")
    truth = board.play(frames=3)
    intervals = reader.finish()
    assert causes(intervals) == {"sampler-restart"}
    assert total(intervals, "GPU_ACTIVE") == truth.counters["GPU_ACTIVE"] > 0


def test_a_run_that_ends_while_the_sampler_is_away_accounts_for_that_time(board, sampler):
    reader = Reader(board, MS, "GPU_ACTIVE")
    sampler.stop()
    time.sleep(0.2)
    last = reader.finish()[-1]
    assert last.cause == "sampler-restart" and last.unmeasured_ns >= 200 * MS


def test_the_hud_shows_stale_data_as_none_and_finds_the_next_sampler(make_board):
    board = make_board("rk3568,workload=steady")
    sampler = board.start_sampler()
    hud = board.start(BUILD / "examples/hud")

    def shows(pattern):
        return hud.wait_for(lambda: re.search(pattern + r"\n\Z", hud.output_path.read_text()),
                            pattern)

    half_busy = r"Mali-G52 \(simulated\) +(4[5-9]|5[0-4])\.\d% busy"
    shows(half_busy)
    sampler.stop(signal.SIGKILL)
    shows("no data")
    board.start_sampler()
    shows(half_busy)


@pytest.mark.parametrize("repair", ["--restore", "start"])
def test_switches_are_put_back_after_both_processes_are_killed(board, sampler, repair):
    board.start("gpuring-exporter", "--format", "json")
    board.wait(lambda truth: truth.unstable_ioctls and truth.profiling)
    assert board.run("gpuring-sampler", "--restore", "--state-dir", board.state_dir).returncode == 0
    assert board.truth().unstable_ioctls, "a running sampler's switch is not a crash's"

    keeper = keeper_of(sampler)
    os.kill(keeper, signal.SIGKILL)
    assert sampler.wait() == 1 and "--restore" in sampler.log
    assert board.truth().unstable_ioctls
    board.processes[-1].destroy()
    if repair == "start":
        board.start_sampler()
    else:
        assert board.run("gpuring-sampler", repair, "--state-dir", board.state_dir).returncode == 0
    board.wait(lambda truth: not truth.unstable_ioctls and not truth.profiling)


def test_the_part_that_clients_reach_has_no_privilege(board, sampler):
    Reader(board, MS, "GPU_ACTIVE")
    for task in Path(f"/proc/{sampler.pid}/task").iterdir():
        status = dict(line.split(":\t", 1) for line in (task / "status").read_text().splitlines())
        assert int(status["CapPrm"], 16) == 0
        assert (status["Seccomp"], status["NoNewPrivs"]) == ("2", "1")
        assert "0" not in status["Uid"].split()
    assert os.stat(board.socket).st_mode & 0o007 == 0


def test_a_second_sampler_or_a_file_at_the_socket_is_left_alone(board, sampler):
    precious = board.folder / "notes"
    precious.write_text("keep me")
    for path in (board.socket, precious):
        result = board.run("gpuring-sampler", "--socket", path, "--state-dir", board.state_dir)
        assert result.returncode == 1 and "is in use" in result.stderr
    assert precious.read_text() == "keep me" and board.is_listening()
    assert sampler.stop() == 0 and not os.path.exists(board.socket)


@pytest.mark.parametrize("arguments,words", [
    (["--bogus"], "unknown flag --bogus"),
    (["--socket"], "--socket needs a value"),
    (["--history", "5"], "is not a duration"),
    (["extra"], "unexpected argument"),
])
def test_wrong_usage_gets_one_line(run, arguments, words):
    result = run("gpuring-sampler", *arguments)
    assert result.returncode == 2 and words in result.stderr and result.stderr.count("\n") == 1


def test_bad_requests_are_refused_with_the_cause(board, sampler):
    device = device_of(board)
    for message, words in [
        (b"hello", "protocol version"),
        (request(LIST) + b"x", "protocol version"),
        (request(LIST, version=2), "protocol version"),
        (request(SYNC), "unexpected"),
        (request(ATTACH, device, period_ns=0), "malformed"),
        (request(ATTACH, device, feed=4), "malformed"),
        (request(ATTACH, "x" * 64), "malformed"),
        (request(ATTACH, "elsewhere.gpu"), "no such GPU"),
    ]:
        with connect(board) as client:
            client.send(message)
            assert words in refusal(client)


def test_the_513th_client_is_refused_until_one_leaves(board, sampler):
    clients = [connect(board) for _ in range(512)]
    with connect(board) as surplus:
        assert "limit of 512 clients" in refusal(surplus)
    for client in clients:
        client.close()
    wait_for(lambda: board.run("gpuring", "list").returncode == 0)


def test_clients_that_flood_stall_or_send_descriptors_do_not_disturb_another(make_board):
    board = make_board("rk3568,run=off")
    sampler = board.start_sampler()
    reader = Reader(board, 20 * MS, "GPU_ACTIVE")
    descriptors = Path(f"/proc/{sampler.pid}/fd")
    descriptor_count = len(list(descriptors.iterdir()))
    attach = request(ATTACH, device_of(board), period_ns=20 * MS)
    board.set(frames=30)
    with connect(board) as staller:
        socket.send_fds(staller, [attach], [0, 1, 2] * 10)
        while board.truth().working:
            with connect(board) as flooder:
                flooder.send(attach)
                with pytest.raises((BrokenPipeError, ConnectionResetError)):
                    for _ in range(100_000):
                        flooder.send(request(SYNC))
                assert "200 requests a second" in refusal(flooder)
    wait_for(lambda: len(list(descriptors.iterdir())) <= descriptor_count, "descriptors to close")
    intervals = reader.finish()
    assert not causes(intervals)
    assert total(intervals, "GPU_ACTIVE") == board.truth().counters["GPU_ACTIVE"]
    assert statistics.median(each.dur_ns for each in intervals) == pytest.approx(20 * MS, rel=0.2)


def test_a_gpu_whose_driver_loads_late_is_found(make_board):
    board = make_board("rk3568,bound=off")
    board.start_sampler()
    assert "Mali-G52" not in board.run("gpuring", "list").stdout
    board.set(bound=True)
    wait_for(lambda: "Mali-G52" in board.run("gpuring", "list").stdout)
