"""gpuring top, through a real terminal."""

import functools
import re
import signal
from pathlib import Path

import pytest

from commands import Terminal, assert_one_line, children
from harness import wait_for

COLOUR = re.compile(r"\033\[[\d;]*3[0-7]m")
LOAD = re.compile(r"Load \d+\.\d%")


@pytest.fixture
def top(board, need):
    need("tmux")
    return functools.partial(Terminal, ["top", "--period", "100ms"], board.env)


def process_names(screen):
    return re.findall(r"^ *\d+ .*[KM]iB  (.*)$", screen, re.M)


def test_it_fits_80_by_24_and_the_counters_run_only_while_shown(board, sampler, top):
    with top() as terminal:
        screen = terminal.wait(lambda screen: process_names(screen) and LOAD.search(screen))
        for text in ("Mali-G52", "SIMULATED", "Clock 800 MHz", "Temperature 52.5 °C",
                     "Memory 326 MiB", "█"):
            assert text in screen
        assert "q quit" in screen.splitlines()[23] and COLOUR.search(terminal.screen("-e"))
        assert not board.truth().enables

        terminal.press("h")
        screen = terminal.wait(lambda screen: re.search(r"ext_read_bw +[\d.]+ [MG]B/s", screen))
        assert "alu_util" in screen and len(process_names(screen)) == 2
        terminal.press("h")
        board.wait(lambda truth: not truth.counting)
        terminal.press("q")
        assert "Load" not in terminal.wait("exit=0")


@pytest.mark.parametrize("board", ["rk3568,clients=off,workload=steady"], indirect=True)
def test_processes_sort_scroll_and_stay_text(board, top):
    board.add_client(30, "alpha", percent=5, memory_kib=2048)
    board.add_client(10, "evil\033[2J", percent=25, memory_kib=1024)
    board.add_client(20, "zulu", percent=70, memory_kib=512)
    board.start_sampler()
    with top() as terminal:
        for key, order in (("x", "zea"), ("s", "aez"), ("s", "eza"), ("s", "aez"), ("r", "zea")):
            terminal.press(key)
            screen = terminal.wait(
                lambda screen: "".join(name[0] for name in process_names(screen)) == order)
        assert "evil?[2J" in screen
        terminal.tmux("resize-window", "-y", 10)
        terminal.press("Down", "j", "j")
        terminal.wait(lambda screen: [name[0] for name in process_names(screen)] == ["e", "a"])


@pytest.mark.parametrize("board", ["rk3568,clients=off,workload=fragment"], indirect=True)
def test_a_process_is_the_sum_of_its_clients(board, top):
    board.add_client(10, "twins", percent=30, memory_kib=1024)
    board.add_client(10, "twins", percent=20, memory_kib=2048, client_id=11, fd=6)
    board.start_sampler()
    with top() as terminal:
        def is_half_of_the_fragment_work(screen):
            row = re.search(r"^ +10 +([\d.]+)% +([\d.]+)% +[\d.]+% +3.00 MiB  twins", screen, re.M)
            return row and row[1] == row[2] and 40 < float(row[1]) < 55

        terminal.wait(is_half_of_the_fragment_work)


def test_an_update_is_one_write(board, sampler, top):
    with top() as terminal:
        terminal.wait(process_names)
        (pid,) = children(int(terminal.tmux("display-message", "-p", "#{pane_pid}")))

        def writes_and_sleeps():
            text = "".join(Path(f"/proc/{pid}/{name}").read_text() for name in ("io", "status"))
            return [int(re.search(rf"^{key}:\s*(\d+)", text, re.M)[1])
                    for key in ("syscw", "voluntary_ctxt_switches")]

        writes, sleeps = writes_and_sleeps()
        wait_for(lambda: writes_and_sleeps()[1] >= sleeps + 5)
        later_writes, later_sleeps = writes_and_sleeps()
        assert 0 < later_writes - writes <= 2 * (later_sleeps - sleeps)


@pytest.mark.parametrize("board", ["rk3399,kernel=6.1"], indirect=True)
def test_on_linux_6_1_the_load_comes_from_the_counters(board, sampler, top):
    with top(TERM="vt100") as terminal:
        screen = terminal.wait(lambda screen: LOAD.search(screen) and "#" in screen)
        assert "from the counters" in screen and "Linux 6.7" in screen
        assert screen.isascii() and not COLOUR.search(terminal.screen("-e"))


@pytest.mark.parametrize("board", ["sm8550,workload=sleepy"], indirect=True)
def test_gpu_busy_covers_the_whole_period_though_an_adreno_wakes_in_it(board, sampler, need):
    need("tmux")
    with Terminal(["top", "--period", "1200ms"], board.env) as terminal:
        terminal.wait(LOAD.search)
        terminal.press("h")
        terminal.wait(lambda screen: re.search(r"gpu_busy \D+12\.\d", screen))  # 50 ms in 400


@pytest.mark.parametrize("board", ["rk3568,workload=steady", "sm8550,workload=steady"],
                         indirect=True)
def test_a_long_period_does_not_leave_the_screen_empty(board, sampler, need):
    need("tmux")
    with Terminal(["top", "--period", "1h"], board.env) as terminal:
        terminal.wait(lambda screen: process_names(screen) and LOAD.search(screen))
        terminal.press("h")
        terminal.wait(lambda screen: re.search(r"gpu_busy +\S+ +[\d.]+%", screen))


def test_it_follows_the_window_and_honours_no_color(board, sampler, top):
    with top(NO_COLOR=1) as terminal:
        terminal.wait(process_names)
        assert not COLOUR.search(terminal.screen("-e"))
        terminal.press("h")
        for columns, rows in ((160, 50), (10, 2), (1, 1), (60, 16)):
            terminal.tmux("resize-window", "-x", columns, "-y", rows)
            terminal.wait(lambda screen: columns < 10 or "q quit" in screen.splitlines()[rows - 1])
        terminal.press("C-c")
        terminal.wait("exit=0")


def test_a_narrow_window_cuts_no_number_short(board, sampler, top):
    with top(size=(56, 24)) as terminal:
        assert re.search(r"busiest of:  fragment [\d.]+%\n", terminal.wait(LOAD.search))
        terminal.tmux("resize-window", "-x", 40)
        terminal.wait(lambda screen: re.search(r"^.{21}Clock 800 MHz\n", screen, re.M))


def test_it_survives_a_restart_and_shows_nothing_stale(board, sampler, top):
    with top() as terminal:
        terminal.wait(process_names)
        sampler.stop(signal.SIGTERM)
        terminal.wait(lambda screen: "Waiting for the sampler" in screen and "Load -" in screen
                      and not process_names(screen))
        board.start_sampler()
        terminal.wait(lambda screen: LOAD.search(screen) and process_names(screen) and "Waiting"
                      not in screen)


@pytest.mark.parametrize("board", ["rk3568+sdm845"], indirect=True)
def test_a_key_steps_through_the_gpus(board, sampler, top):
    with top() as terminal:
        first = terminal.wait("GPU 0")
        terminal.press("g")
        second = terminal.wait(lambda screen: "GPU 1" in screen and LOAD.search(screen))
    assert "Mali-G52" in first + second and "Adreno 630" in first + second


def test_it_needs_a_terminal(run):
    assert_one_line(run("gpuring", "top"), 1, "needs a terminal", "gpuring stat")
