"""Real processes that hold stand-in nodes, and the scanner that looks for them."""

import subprocess
import sys
import time
from collections import namedtuple

from harness import program

MINORS = {"renderD128": 128, "card1": 1, "renderD129": 129}
UNSEEN = 0
LONGEST_REST_S = 0.5

Client = namedtuple("Client", "pid is_new")

HOLDER = """
import os, select, sys

def hold(node, client_id):
    fd = os.open(node, os.O_RDWR)
    os.lseek(fd, client_id, os.SEEK_SET)
    return fd

def fork(wake_ms=None):
    # The child lasts until the test closes our input.
    pid = os.fork()
    if not pid:
        hang_up = select.poll()
        hang_up.register(0, 0)
        while not hang_up.poll(wake_ms):
            pass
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
        super().__init__(program("scanner"), folder)

    def scan(self):
        """The clients by id. `cpu_ns` is then what the scan cost."""
        cpu_ns, *entries = self.ask("scan").split()
        self.cpu_ns = int(cpu_ns)
        rows = [[int(number) for number in entry.split(":")] for entry in entries]
        return {client_id: Client(pid, bool(is_new)) for client_id, pid, is_new in rows}

    def settle(self):
        """Scans until no search is owed or put off."""
        for _ in range(3):
            self.scan()
            time.sleep(LONGEST_REST_S)

    def walk_ns(self):
        return int(self.ask("walk"))
