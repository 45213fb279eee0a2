"""Real processes that hold stand-in nodes, and the scanner that looks for them."""

import os
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

BUILD = Path(os.environ.get("GPURING_BUILD", Path(__file__).resolve().parents[2] / "build"))
MINORS = {"renderD128": 128, "card1": 1, "renderD129": 129}
UNSEEN = 0

Client = namedtuple("Client", "pid is_new")

HOLDER = """
import os, sys, time

def hold(node, client_id):
    fd = os.open(node, os.O_RDWR)
    os.lseek(fd, client_id, os.SEEK_SET)
    return fd

def fork():
    # The child lasts until the test closes our input.
    import select
    pid = os.fork()
    if not pid:
        hang_up = select.poll()
        hang_up.register(0, 0)
        hang_up.poll()
        os._exit(0)
    return pid

for line in sys.stdin:
    print(eval(line), flush=True)
"""


class Talker:
    """A process that answers each line with a line."""

    def __init__(self, *command):
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.pid = self.process.pid

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, f"no answer to {line}"
        return answer.strip()

    def close(self):
        self.process.communicate()


class Holder(Talker):
    def __init__(self, *wrapper):
        super().__init__(*wrapper, sys.executable, "-c", HOLDER)
        self.ask("0")

    def hold(self, node, client_id):
        return int(self.ask(f"hold({str(node)!r}, {client_id})"))


class Scanner(Talker):
    def __init__(self, folder):
        self.nodes = folder / "dri"
        self.nodes.mkdir()
        for name, minor in MINORS.items():
            (self.nodes / name).write_bytes(bytes(minor))
        self.node = self.nodes / "renderD128"
        self.cpu_ns = 0
        super().__init__(BUILD / "tests/scanner", folder)

    def scan(self):
        """The clients by id. `cpu_ns` is then what the scan cost."""
        cpu_ns, *entries = self.ask("scan").split()
        self.cpu_ns = int(cpu_ns)
        rows = [[int(number) for number in entry.split(":")] for entry in entries]
        return {client_id: Client(pid, bool(is_new)) for client_id, pid, is_new in rows}

    def scan_until(self, condition, period_s=0.05, timeout_s=30):
        deadline = time.monotonic() + timeout_s
        while not condition(clients := self.scan()):
            assert time.monotonic() < deadline, clients
            time.sleep(period_s)
        return clients

    def find(self, client_id, **options):
        return self.scan_until(lambda clients: client_id in clients, **options)[client_id]

    def walk_ns(self):
        return int(self.ask("walk"))
