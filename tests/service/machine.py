"""A machine with its own systemd, driven through a root shell on a process's pipes."""

import itertools
import select
import shlex
import shutil
import subprocess
from pathlib import Path

from harness import SOURCE, json_lines, wait_for

TIMEOUT_S = 120  # an emulated board on a busy machine
MEMBER = "member"  # of the group gpuring
OUTSIDER = "outsider"


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE,
                          **options).stdout.strip()


def build_package(architecture):
    return Path(output_of(SOURCE / "scripts/package", architecture,
                          "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON"))


def wait_until(condition, what):
    wait_for(condition, what, TIMEOUT_S)


def select_lines(lines, kind, feed="counters"):
    return [line for line in lines if line["type"] == kind and line.get("feed", feed) == feed]


def as_user(user, command):
    return (f"setpriv --reuid={user} --regid={user} --init-groups "
            f"sh -ec {shlex.quote(command)}")


class Job:
    """A command in the background whose standard output is JSON lines."""

    def __init__(self, machine, command, user):
        self.machine = machine
        self.name = machine.new_name()
        there = f"/share/{self.name}"
        machine.run(f"({as_user(user, 'exec ' + command)} >{there}.out 2>{there}.err &"
                    f" echo $! >{there}.pid; set +e; wait $!; echo $? >{there}.status) &")
        wait_until(lambda: self.read("pid"), f"'{command}' starts")
        self.pid = int(self.read("pid"))

    def read(self, suffix):
        path = self.machine.share / f"{self.name}.{suffix}"
        return path.read_text() if path.exists() else ""

    def lines(self, kind, feed="counters"):
        return select_lines(json_lines(self.machine.share / f"{self.name}.out"), kind, feed)

    def wait_for(self, kind, count=1, feed="counters"):
        """Waits for `count` more lines of a kind."""
        wanted = len(self.lines(kind, feed)) + count
        self.wait_until(lambda: len(self.lines(kind, feed)) >= wanted, f"a {kind} line comes")

    def wait_until(self, condition, what):
        wait_until(lambda: condition() or self.read("status"), what)
        assert condition(), f"ended before {what}: {self.read('err')}"

    def stop(self):
        self.machine.run(f"kill {self.pid}")
        wait_until(lambda: self.read("status"), "the job ends")
        assert int(self.read("status")) == 0, self.read("err")


class Machine:
    """`share` is the folder that the machine sees as /share."""

    def __init__(self, shell, share):
        self.shell = shell
        self.share = share
        self.numbers = itertools.count()
        self.console = b""
        self.jobs = []

    def new_name(self):
        return f"command-{next(self.numbers)}"

    def expect(self, marker):
        """Returns the rest of the next console line that holds `marker`."""
        start = len(self.console)
        while b"\n" not in self.console[start:].partition(marker)[2]:
            ready = select.select([self.shell.stdout], [], [], TIMEOUT_S)[0]
            data = ready and self.shell.stdout.read(4096)
            assert data, "no answer; the console ends:\n" + self.console[-3000:].decode()
            self.console += data
        return self.console[start:].partition(marker)[2].split(b"\n")[0]

    def attempt(self, command, user=None):
        name = self.new_name()
        there = f"/share/{name}"
        (self.share / name).write_text(as_user(user, command) if user else command)
        self.shell.stdin.write(f"sh -e {there} </dev/null >{there}.out 2>{there}.err;"
                               " echo sta''tus=$?\n".encode())
        status = int(self.expect(b"status="))
        texts = [(self.share / f"{name}.{end}").read_text() for end in ("out", "err")]
        return subprocess.CompletedProcess(command, status, *texts)

    def run(self, command, user=None):
        result = self.attempt(command, user)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def start(self, command, user=MEMBER):
        self.jobs.append(Job(self, command, user))
        return self.jobs[-1]

    def stop_jobs(self):
        while self.jobs:
            job = self.jobs.pop()
            if not job.read("status"):
                self.attempt(f"kill -KILL {job.pid}")

    def put(self, path):
        shutil.copy(path, self.share)
        return f"/share/{Path(path).name}"

    def unit_property(self, unit, name):
        return self.run(f"systemctl show --value --property={name} {unit}").strip()

    def install(self, package):
        """What docs/install.md tells a user to do."""
        self.run(f"dpkg --install {self.put(package)}\n"
                 f"systemd-sysusers --inline 'u {MEMBER} 7001' 'u {OUTSIDER} 7002' "
                 f"'m {MEMBER} gpuring'")
