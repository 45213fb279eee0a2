"""Per-thread CPU counters on the board's emulated PMU, which counts only cycles."""

from harness import json_lines
from machine import MEMBER

RECORD = ("gpuring record --threads -o /tmp/threads.jsonl -- "
          "sh -c 'echo $$; sleep 0.05; i=0; while [ $i -lt 2000 ]; do i=$((i+1)); done'")


def test_threads_have_cycles_once_the_kernel_allows_it(board):
    board.run("echo 3 >/proc/sys/kernel/perf_event_paranoid")
    refusal = board.attempt(RECORD, MEMBER)
    assert refusal.returncode == 125 and "perf_event_paranoid=1" in refusal.stderr

    board.run("echo 1 >/proc/sys/kernel/perf_event_paranoid")
    pid = int(board.run(RECORD, MEMBER))
    slices = json_lines(board.run("cat /tmp/threads.jsonl"), "thread")
    # Linux 6.12 may not give the counts of a process's last slice.
    of_shell = [each["values"] for each in slices if each["pid"] == pid][:-1]
    assert len({each["pid"] for each in slices}) == 2
    assert of_shell and all(values["cycles"] > 0 for values in of_shell)
    assert not any("instructions" in values or "ipc" in values for values in of_shell)
