"""The real systemd as PID 1 of new namespaces, on a throwaway overlay of this machine."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from machine import Machine, output_of, wait_until


def own_cgroup():
    mount = output_of("findmnt", "--first-only", "--noheadings", "-t", "cgroup2", "-o", "TARGET")
    return Path(mount + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())


def can_boot():
    return Path("/lib/systemd/systemd").exists() and subprocess.run(
        "findmnt -t cgroup2 && unshare -Cmpf true", shell=True, capture_output=True).returncode == 0


@contextlib.contextmanager
def new_cgroup():
    cgroup = Path(tempfile.mkdtemp(prefix="gpuring-test-", dir=own_cgroup()))
    cgroup.chmod(0o755)
    try:
        yield cgroup
    finally:
        wait_until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text(), "all exit")
        for folder, _, _ in os.walk(cgroup, topdown=False):
            os.rmdir(folder)


@contextlib.contextmanager
def start_systemd(cgroup, scratch, share):
    """Yields its process id."""
    with subprocess.Popen(
            ["unshare", "-Cmnuipf", "--kill-child", Path(__file__).with_name("container-init"),
             scratch, share], stdin=subprocess.DEVNULL, start_new_session=True,
            preexec_fn=lambda: (cgroup / "cgroup.procs").write_text("0")) as parent:
        init = cgroup / "init.scope/cgroup.procs"
        try:
            wait_until(lambda: parent.poll() is not None or init.exists() and init.read_text(),
                       "systemd starts")
            assert parent.returncode is None, "systemd did not start"
            yield Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().strip()
        finally:
            parent.send_signal(signal.SIGKILL)


@contextlib.contextmanager
def boot(folder):
    scratch, share = folder / "scratch", folder / "share"
    scratch.mkdir()
    share.mkdir()
    with new_cgroup() as cgroup, start_systemd(cgroup, scratch, share) as pid, subprocess.Popen(
            ["nsenter", "--all", "--target", pid, "env", "-i", "PATH=/usr/sbin:/usr/bin", "sh"],
            bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        machine = Machine(shell, share)
        wait_until(lambda: machine.attempt("systemctl is-active basic.target").returncode == 0,
                   "systemd has booted")
        yield machine
