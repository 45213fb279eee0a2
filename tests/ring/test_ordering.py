"""The ring's ordering under herd7's models of C11, AArch64 and ARMv7.

The barriers come from ring/slots.h itself: as written for C11, as clang compiles it for ARM. Each
test is run again with each barrier left out, where the model must find the torn read.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
HEADER = (SOURCE / "ring/slots.h").read_text()

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("herd7", "clang-22"))), reason="herd7 or clang-22 is not on PATH"
)

# Two slots. The reader copies slot 0; `head` starts at 1.
#   overwrite: the writer publishes record 1, then starts on record 2, in slot 0 again.
#              Torn if the reader sees the new word, and still head 1 afterwards.
#   publish:   the writer fills a slot, then publishes it.
#              Torn if the reader sees the new head, and the old word afterwards.
SCENARIOS = {
    "overwrite": (["publish", "begin", "store"], ["load", "intact"]),
    "publish": (["store", "publish"], ["head", "load"]),
}
BARRIERS = {"overwrite": ["begin", "intact"], "publish": ["publish", "head"]}
VARIABLE = {"publish": "head", "head": "head", "intact": "head", "store": "word", "load": "word"}


def c11_steps(function):
    """The function's fences and accesses, in order, as (kind, memory order)."""
    body = re.search(rf"inline [^\n]*slots_{function}\(.*?\)\n{{(.*?)\n}}", HEADER, re.S).group(1)
    return re.findall(r"atomic_(thread_fence|store|load)\w*\(.*?(memory_order_\w+)", body, re.S)


def c11_code(function, register, weakened):
    lines = []
    for kind, order in c11_steps(function):
        order = "memory_order_relaxed" if weakened else order
        variable = VARIABLE.get(function)
        if kind == "store":
            lines.append(f"atomic_store_explicit({variable}, 2, {order});")
        elif kind == "load":
            lines.append(f"int r{register} = atomic_load_explicit({variable}, {order});")
        elif not weakened:
            lines.append(f"atomic_thread_fence({order});")
    return lines


def c11_litmus(writer, reader):
    threads = "".join(
        f"P{number} (atomic_int* head, atomic_int* word) {{ {' '.join(code)} }}\n"
        for number, code in enumerate([writer, reader])
    )
    return f"C ring\n{{ [head] = 1; [word] = 1; }}\n{threads}exists (1:r0=2 /\\ 1:r1=1)\n"


def compiled(target, function):
    """The barriers and shared accesses that clang emits for the function."""
    call = {
        "begin": "slots_begin(ring, 0)",
        "publish": "slots_publish(ring, 0)",
        "head": "return slots_head(ring)",
        "intact": "return slots_intact(ring, 0)",
    }[function]
    program = (
        '#include "ring/slots.h"\n'
        "int f(struct ring_header *header) {"
        f" const struct ring *ring = &(struct ring){{ header, .slot_count = 2 }};"
        f" {call}; return 0; }}"
    )
    assembly = subprocess.run(
        ["clang-22", f"--target={target}", "-std=gnu23", "-ffreestanding", "-O2", "-S"]
        + [f"-I{SOURCE}", "-xc", "-", "-o", "-"],
        input=program, capture_output=True, text=True, check=True,
    ).stdout  # fmt: skip
    found = re.findall(r"^\t(dmb\t\w+|stlr|ldar|str|ldr)\b", assembly, re.M)
    return [instruction.replace("\t", " ").upper() for instruction in found]


class Arm:
    def __init__(self, name, target, data, pointer):
        self.name, self.target, self.data, self.pointer = name, target, data, pointer

    def code(self, function, register, weakened):
        plain = {"store": ["STR"], "load": ["LDR"]}
        address = f"[{self.pointer}{4 if VARIABLE.get(function) == 'head' else 5}]"
        lines = []
        for instruction in plain.get(function) or compiled(self.target, function):
            if weakened:
                instruction = {"STLR": "STR", "LDAR": "LDR"}.get(instruction, instruction)
            if not instruction.startswith("DMB"):
                operand = 3 if instruction.startswith("ST") else register
                lines.append(f"{instruction} {self.data}{operand},{address}")
            elif not weakened:
                lines.append(instruction)
        return lines

    def litmus(self, writer, reader):
        register = self.pointer
        pointers = " ".join(f"{n}:{register}4=head; {n}:{register}5=word;" for n in (0, 1))
        rows = max(len(writer), len(reader))
        table = "".join(
            f"{left} | {right} ;\n"
            for left, right in zip((writer + [""] * rows)[:rows], reader + [""] * rows)
        )
        return (
            f"{self.name} ring\n{{ head=1; word=1; 0:{register}3=2; {pointers} }}\n"
            f"P0 | P1 ;\n{table}exists (1:{register}0=2 /\\ 1:{register}1=1)\n"
        )


AARCH64 = Arm("AArch64", "aarch64-linux-gnu", "W", "X")
ARMV7 = Arm("ARM", "armv7a-linux-gnueabihf", "R", "R")
MODELS = {
    "rc11": (c11_code, c11_litmus),
    "aarch64": (AARCH64.code, AARCH64.litmus),
    "arm": (ARMV7.code, ARMV7.litmus),
}


def can_tear(folder, model, scenario, weakened=None):
    code, litmus = MODELS[model]
    writer, reader = (
        [line for n, step in enumerate(steps) for line in code(step, n, step == weakened)]
        for steps in SCENARIOS[scenario]
    )
    path = folder / "ring.litmus"
    path.write_text(litmus(writer, reader))
    result = subprocess.run(
        ["herd7", "-model", f"{model}.cat", path], capture_output=True, text=True, check=True
    )
    verdict = re.search(r"^Observation ring (Never|Sometimes)", result.stdout, re.M)
    assert verdict, result.stdout + result.stderr + path.read_text()
    return verdict.group(1) == "Sometimes"


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("model", MODELS)
def test_no_torn_read_and_every_barrier_is_needed(tmp_path, model, scenario):
    assert not can_tear(tmp_path, model, scenario)
    for barrier in BARRIERS[scenario]:
        assert can_tear(tmp_path, model, scenario, weakened=barrier), barrier
