"""The gpuring command as a whole: usage, list, the child, and the private sampler."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from commands import assert_one_line, children, document, is_alive, succeed
from harness import SOURCE, json_lines, program, wait_for

SUBCOMMANDS = "doctor list top stat record report".split()
STAT = ("stat", "--simulate", "rk3568")


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_help_fits_a_terminal_and_every_flag_is_in_the_manual(run, name):
    text = succeed(run("gpuring", name, "--help")).stdout
    manual = (SOURCE / "docs/command.md").read_text()
    assert f"  {name} " in run("gpuring", "--help").stdout
    assert run("gpuring", "help", name).stdout == text
    assert max(map(len, text.splitlines())) <= 80
    assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in manual] == []


@pytest.mark.parametrize("arguments, words", [
    ("frobnicate", "unknown command"),
    ("recrod", "did you mean record"),
    ("--simulate rk3568 top", "before --simulate"),
    ("stat -c gpu_busy -c temperature", "join the lists"),
    ("record --fast", "unknown flag --fast"),
    ("record --period 5", "not a duration"),
    ("record -o trace.txt", ".pftrace or .jsonl"),
    ("record --format xml", "perfetto or json"),
    ("record -z -o a.jsonl", "gzip"),
    ("record --last 5s -- true", "leave out"),
    ("record --simulate rk9999", "rk9999"),
    ("record --simulate rk3568 -c gpu_bussy", "did you mean gpu_busy"),
    ("stat --frames", "needs a program"),
    ("stat --threads", "--pid"),
    ("stat --pid x", "not an id"),
    ("stat --simulate rk3568 --socket s", "leave out --socket"),
    ("top --period 1ms", "100ms"),
    ("doctor now", "unexpected argument"),
    ("report", "one recording"),
    ("report a.jsonl --fail-if", "needs a value"),
])
def test_wrong_usage_gets_one_line_and_makes_no_file(run, tmp_path, arguments, words):
    assert_one_line(run("gpuring", *arguments.split()), 2, words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["list", "stat", "record"])
def test_a_wrong_socket_is_named_and_starts_no_sampler(run, name):
    assert_one_line(run("gpuring", name), 1, "none.sock", "GPURING_SOCKET")


def test_list_shows_names_units_and_doubts(run):
    text = succeed(run("gpuring", "list", "--simulate", "rk3399")).stdout
    assert re.match(r"GPU 0: Mali-T860 .* simulated", text)
    assert re.search(r"^ \* pixel_rate \(\?\) +pixels/s +\w", text, re.M)
    assert re.search(r"^   GPU_ACTIVE +cycles +\w", text, re.M)
    assert ".core0" not in text


def test_list_gives_the_ids_that_a_recording_has(run):
    feeds = document(run("gpuring", "list", "--json", *STAT[1:]))["gpus"][0]["feeds"]
    recording = succeed(run("gpuring", "record", *STAT[1:], "-c", "*", "-d", "10ms", "-o", "-"))
    (gpu,) = json_lines(recording.stdout, "gpu")
    assert {field["name"]: field["id"] for field in feeds["counters"]["fields"]} == {
        field["name"]: field["id"] for field in gpu["counters"] if field["feed"] == "counters"}


def test_list_narrows_by_glob(run):
    def names(spec, *arguments):
        feeds = document(run("gpuring", "list", *arguments, "--json", "--simulate",
                             spec))["gpus"][0]["feeds"]
        return {field["name"] for feed in feeds.values() for field in feed["fields"]}

    assert names("rk3399", "FRAG_ACTIVE.*", "temperature") == {
        "temperature", *(f"FRAG_ACTIVE.core{core}" for core in range(4))}
    assert "PERF_RB_BUSY_CYCLES" in names("sm8550", "--countables") - names("sm8550")
    nothing = run("gpuring", "list", "--simulate", "sm8550", "PERF_NOTHING")
    assert_one_line(nothing, 1, "nothing matches")
    some = run("gpuring", "list", "--simulate", "sm8550", "--countables", "PERF_RB_BUSY*", "typo")
    assert_one_line(some, 0, "nothing matches 'typo'")


@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -USR1 $$"], 128 + signal.SIGUSR1),
    (["/dev/null"], 126), (["./missing"], 127)])
@pytest.mark.parametrize("job", [STAT, ("record", *STAT[1:], "-o", "a.jsonl")])
def test_the_status_is_the_commands(run, tmp_path, job, command, status):
    assert run("gpuring", *job, "--", *command).returncode == status
    assert (tmp_path / "a.jsonl").exists() == (job != STAT and status not in (126, 127))


@pytest.mark.parametrize("command, status", [
    ("missing", 127), ("./a.jsonl", 126), ("/", 126), ("./lacks-its-interpreter", 127)])
@pytest.mark.parametrize("name", ["stat", "record"])
def test_a_command_that_cannot_run_costs_no_earlier_file(run, tmp_path, name, command, status):
    (tmp_path / "a.jsonl").write_text("precious")
    (tmp_path / "lacks-its-interpreter").write_text("#!/missing\n")
    (tmp_path / "lacks-its-interpreter").chmod(0o755)
    result = run("gpuring", name, *STAT[1:], "-f", "-o", "a.jsonl", command)
    assert result.returncode == status and "cannot run" in result.stderr.splitlines()[-1]
    assert (tmp_path / "a.jsonl").read_text() == "precious"


@pytest.mark.parametrize("job", [("stat", "--json"), ("record",)])
def test_a_file_is_replaced_only_by_force_and_then_whole(run, tmp_path, job):
    arguments = ("gpuring", *job, *STAT[1:], "-o", "a.jsonl")
    earlier = "precious\n" * 100_000
    (tmp_path / "a.jsonl").write_text(earlier)
    refused = run(*arguments, "touch", "ran")
    assert refused.returncode == 125 and "--force" in refused.stderr
    assert (tmp_path / "a.jsonl").read_text() == earlier and not (tmp_path / "ran").exists()
    succeed(run(*arguments, "--force", "true"))
    assert json_lines(tmp_path / "a.jsonl")


@pytest.mark.parametrize("name", ["stat", "record"])
def test_a_signal_ends_the_wait_for_a_fifos_reader(board, sampler, tmp_path, name):
    os.mkfifo(tmp_path / "a.jsonl")
    waiting = board.start("gpuring", name, "-o", tmp_path / "a.jsonl")
    board.wait_samples(1)
    assert waiting.stop() == -signal.SIGTERM


@pytest.mark.parametrize("arguments, status", [
    (("list",), 1), (("doctor",), 1), (("stat", "-d", "10ms"), 1),
    (("stat", "-o", "-", "true"), 125)])
def test_lost_text_is_a_failure_with_its_cause_but_a_closed_pipe_is_none(
        board, sampler, arguments, status):
    def finish(output):
        env = {**board.env, "PERFETTO_PRODUCER_SOCK_NAME": str(board.folder / "traced.sock")}
        process = board.start("gpuring", *arguments, stdout=output, env=env)
        os.close(output)
        return process.wait(), process.log.count("standard output: No space left")

    assert finish(os.open("/dev/full", os.O_WRONLY)) == (status, 1)
    reader, writer = os.pipe()
    os.close(reader)
    assert finish(writer) == (0, 0)


def test_a_commands_failure_is_the_last_line(run):
    assert run("gpuring", *STAT, "false").stderr.endswith("false failed, with status 1\n")


def test_a_summary_goes_to_a_device_unforced(run):
    succeed(run("gpuring", *STAT, "-o", "/dev/null", "true"))
    full = run("gpuring", *STAT, "-o", "/dev/full", "true")
    assert full.returncode == 125 and "No space left" in full.stderr


def test_our_own_failure_is_125_and_the_command_never_runs(run, tmp_path):
    assert_one_line(run("gpuring", "stat", "--", "touch", "ran"), 125, "none.sock")
    assert run("gpuring", "record", *STAT[1:], "-o", "no/a.jsonl", "touch", "ran").returncode == 125
    assert not (tmp_path / "ran").exists()


def peculiar_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_IGN)


@pytest.mark.parametrize("prepare", [None, peculiar_signals])
@pytest.mark.parametrize("probe", [[
    "grep", "-E", "^(Sig[BI]|[UG]id|Groups|Cap|NoNew|Seccomp|NSpgid|NSsid|Umask)",
    "/proc/self/status"
], ["ls", "/proc/self/fd"], ["env"]])
def test_the_command_gets_what_the_caller_would_give_it(run, prepare, probe):
    direct = run(*probe, preexec_fn=prepare).stdout.splitlines()
    around = succeed(run("gpuring", *STAT, "--", *probe, preexec_fn=prepare)).stdout.splitlines()
    added = [line for line in around if line.startswith("GPURING_EVENTS=")]
    assert [line for line in around if line not in added] == direct
    assert len(added) == (probe == ["env"])


@pytest.mark.parametrize("script", ["exec sleep 100", "kill -STOP $$"])
def test_duration_ends_the_command(run, script):
    # The kernel hangs up on a group with a stopped member if that group is orphaned meanwhile.
    result = succeed(run("gpuring", *STAT, "-d", "300ms", "--", "sh", "-c", f"echo $$; {script}",
                         start_new_session=True))
    assert "Verdict" in result.stderr and not is_alive(int(result.stdout))


def test_a_signal_goes_to_the_command_and_a_second_one_leaves_it(board, sampler):
    script = ("import os, signal, time; signal.signal(15, lambda *_: print('no', flush=True)); "
              "print(os.getpid(), flush=True); time.sleep(100)")
    stat = board.start("gpuring", "stat", "--", sys.executable, "-c", script)
    pid = int(stat.wait_for(stat.output_path.read_text))
    stat.send_signal(signal.SIGTERM)
    stat.wait_for(lambda: "no" in stat.output_path.read_text())
    assert stat.stop() == 128 + signal.SIGTERM
    assert "Verdict" in stat.log and "still running" in stat.log
    os.kill(pid, signal.SIGKILL)


def test_a_hang_up_reaches_the_command(board, sampler, tmp_path):
    ours, theirs = pty.openpty()
    record = board.start("setsid", "--ctty", "--wait", program("gpuring"), "record", "-o",
                         tmp_path / "a.jsonl", "sh", "-c", "echo up; exec sleep 100", stdin=theirs)
    record.wait_for(record.output_path.read_text)
    os.close(theirs)
    os.close(ours)
    assert record.wait() == 128 + signal.SIGHUP and "saved" in record.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_private_sampler_leaves_nothing_behind(board, number):
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "TMPDIR": folder, "GPURING_SOCKET": board.socket}
        record = board.start("gpuring", "record", *STAT[1:], "-o", "-", env=env)
        record.wait_for(lambda: record.lines("sample"))
        helpers = children(record.pid)
        helpers += [grandchild for pid in helpers for grandchild in children(pid)]
        assert len(helpers) >= 2 and record.pid not in map(os.getsid, helpers)
        assert [path.stat().st_mode & 0o777 for path in Path(folder).iterdir()] == [0o700]
        os.killpg(record.pid, number)
        assert record.wait() == (0 if number == signal.SIGINT else -number)
        wait_for(lambda: not any(map(is_alive, helpers)) and not os.listdir(folder))
        assert not record.lines("gap")


def test_the_death_of_a_private_sampler_fails_the_run(board):
    record = board.start("gpuring", "record", *STAT[1:], "-o", "-", env=dict(os.environ))
    record.wait_for(lambda: record.lines("sample"))
    sampler = children(record.pid)[-1]
    os.kill(sampler, signal.SIGKILL)
    wait_for(lambda: not is_alive(sampler))
    assert record.stop() == 1 and "died" in record.log


def test_a_stopped_private_sampler_does_not_hold_up_the_end(board):
    record = board.start("gpuring", "record", *STAT[1:], "-o", "-", env=dict(os.environ))
    record.wait_for(lambda: record.lines("sample"))
    sampler = children(record.pid)[-1]
    os.kill(sampler, signal.SIGSTOP)
    assert record.stop() == 0 and not is_alive(sampler)


def test_closed_standard_descriptors_disturb_nothing(run, tmp_path):
    script = '"$@" -o summary sh -c "exit 3" <&- >&- 2>&-'
    assert run("sh", "-c", script, "sh", program("gpuring"), *STAT).returncode == 3
    assert "Verdict" in (tmp_path / "summary").read_text()


def run_with_no_service(board, script):
    """As root in a /run of its own, with the model standing in for hardware."""
    if os.geteuid() or subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("needs root and a mount namespace")
    env = {**board.env, "PATH": f"{Path(program('gpuring')).parent}:{os.environ['PATH']}"}
    del env["GPURING_SOCKET"]
    return board.run("unshare", "-m", "sh", "-c", f"mount -t tmpfs none /run && {script}", env=env)


def test_with_no_service_root_gets_a_private_sampler_that_puts_the_switches_back(board):
    result = succeed(run_with_no_service(board, "gpuring stat -d 200ms && ls -d /run/gpuring*"))
    truth = board.truth()
    assert "gpu_busy" in result.stdout and "taints" in result.stderr
    assert truth.samples and not truth.unstable_ioctls and not truth.profiling


def test_with_no_service_there_is_no_past_even_for_root(board):
    assert_one_line(run_with_no_service(board, "gpuring record --last 5s"), 1, '"history"')


def test_a_simulation_ignores_the_machines_settings(board):
    script = ("mount -t tmpfs none /etc && mkdir /etc/gpuring && "
              "echo '{\"set_switches\": false}' >/etc/gpuring/config.json && "
              "env -u LD_PRELOAD gpuring stat --simulate rk3568 -d 200ms")
    assert "GPU_ACTIVE" in succeed(run_with_no_service(board, script)).stdout


def test_with_no_service_others_are_told_what_to_do(board):
    board.folder.chmod(0o755)
    copy = shutil.copy(program("gpuring"), board.folder)
    result = run_with_no_service(board, f"env -u LD_PRELOAD setpriv --reuid 65534 {copy} list")
    assert_one_line(result, 1, "/run/gpuring/sampler.sock", "systemctl", "journalctl")
