"""The sampler short of descriptors or rights, and GPUs that come after their readers."""

import os
import re
import resource
import signal
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import json_lines, program, run_program, wait_for
from reading import MS, Reader, causes
from test_sampler import LIST, connect, refusal, request

NOBODY = 65534


def cpu_seconds(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


def kernel_version():
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


def test_clients_leave_the_sources_their_descriptors(board):
    board.start_sampler(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    reader = Reader(board, MS, "GPU_ACTIVE")
    clients = [connect(board) for _ in range(128)]
    assert "ulimit" in refusal(clients[-1])
    board.set(bound=False)
    reader.wait_gap("unplugged")
    board.set(bound=True)
    reader.wait_measured()
    assert causes(reader.finish()) == {"unplugged"}


def test_more_gpu_clients_than_descriptors_are_all_listed(board):
    pids = set(range(4_000_000, 4_000_100))
    for pid in pids:
        board.add_client(pid, f"app{pid}", percent=0)
    board.start_sampler(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    result = board.run("gpuring-exporter", "--format", "json", "--duration", "300ms")
    assert pids <= {line["pid"] for line in json_lines(result.stdout, "process")}


def test_its_threads_take_short_turns_at_the_priority_that_it_was_given(board):
    if kernel_version() < (6, 12) or not Path("/proc/self/sched").exists():
        pytest.skip("this kernel has no slices that a program can choose, or does not show them")
    sampler = board.start_sampler(preexec_fn=lambda: os.setpriority(os.PRIO_PROCESS, 0, 19))
    Reader(board, MS, "GPU_ACTIVE")
    threads = list(Path(f"/proc/{sampler.pid}/task").iterdir())
    assert len(threads) > 1
    for thread in threads:
        assert re.search(r"se\.slice +: +100000\n", (thread / "sched").read_text())
        assert os.getpriority(os.PRIO_PROCESS, int(thread.name)) == 19


def test_with_no_descriptor_at_all_it_waits_without_spinning(board, need):
    def set_limit(count):
        owner = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY}
        assert run_program(need("prlimit"), "--pid", sampler.pid, f"--nofile={count}:",
                           **owner).returncode == 0

    sampler = board.start_sampler()
    assert board.run("gpuring", "list").returncode == 0
    set_limit(1)
    with connect(board):
        before = cpu_seconds(sampler)
        time.sleep(0.5)
        assert cpu_seconds(sampler) - before < 0.02
    set_limit(1024)
    assert board.run("gpuring", "list").returncode == 0


@pytest.fixture
def open_lingering():
    """Opens sockets whose last close() waits for an hour, as nobody accepts what they sent."""
    def opened():
        lingering = socket.socket()
        lingering.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        lingering.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("2i", 1, 3600))
        lingering.connect(listener.getsockname())
        with suppress(BlockingIOError):
            while True:
                lingering.send(bytes(4096), socket.MSG_DONTWAIT)
        return lingering

    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        try:
            listener.bind(("127.0.0.1", 0))
        except OSError:
            pytest.skip("there is no loopback interface")
        listener.listen()
        yield opened


@pytest.mark.parametrize("before, message, answer", [
    ([], request(LIST), "protocol"),
    ([], b"", "protocol"),
    ([b"?"], request(LIST), "protocol"),
    ([request(LIST)] * 2, b"", None),
], ids=["with a request", "alone", "behind a refusal", "behind the last request"])
def test_a_descriptor_whose_close_blocks_holds_up_nobody(board, sampler, open_lingering, before,
                                                         message, answer):
    # Stopped, so that the sampler has the last reference.
    sampler.send_signal(signal.SIGSTOP)
    with connect(board) as client:
        for each in before:
            client.send(each)
        with open_lingering() as first, open_lingering() as second:
            socket.send_fds(client, [message], [first.fileno(), second.fileno()])
        sampler.send_signal(signal.SIGCONT)
        assert not answer or answer in refusal(client)
    for _ in range(2):
        assert board.run("gpuring", "list").returncode == 0


@pytest.fixture
def manager(board):
    """Where the board's programs announce that they are ready."""
    board.env["NOTIFY_SOCKET"] = str(board.folder / "notify.sock")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(board.env["NOTIFY_SOCKET"])
        yield listener


def test_it_is_ready_only_inside_its_sandbox(board, manager):
    sampler = board.start_sampler()
    manager.settimeout(30)
    assert manager.recv(64) == b"READY=1"
    assert "Seccomp:\t2" in Path(f"/proc/{sampler.pid}/status").read_text()


@pytest.mark.skipif(os.geteuid(), reason="needs root")
def test_it_is_never_ready_if_it_cannot_give_up_root(board, manager, need):
    result = board.run(need("setpriv"), "--bounding-set=-setuid", program("gpuring-sampler"),
                       "--state-dir", board.state_dir)
    assert result.returncode == 1 and "cannot give up privileges" in result.stderr
    with pytest.raises(BlockingIOError):
        manager.recv(64, socket.MSG_DONTWAIT)


def test_prometheus_takes_up_a_gpu_that_comes_later(make_board):
    board = make_board("rk3568+sdm845")
    board.set(gpu=1, bound=False)
    board.start_sampler()
    page = board.folder / "gpuring.prom"
    board.start("gpuring-exporter", "--format", "prometheus", "--output", page, "--period", "100ms")
    wait_for(lambda: page.exists() and 'clock_hertz{gpu="0"}' in page.read_text())
    board.set(gpu=1, bound=True)
    wait_for(lambda: all(f'clock_hertz{{gpu="{gpu}"}}' in page.read_text() for gpu in (0, 1)),
             "the second GPU", timeout=10)
