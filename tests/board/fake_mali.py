"""Just enough of a Mali for the real panfrost driver to probe it and dump its counters.

The registers are plain guest memory. A thread polls the command register, writes each dump through
the driver's own page tables, and raises the interrupt over QEMU's qtest socket.
"""

import random
import threading
import time
from dataclasses import dataclass

RAM_ADDRESS = 0x40000000
REGISTERS_ADDRESS = 0x7FFF0000
GIC_SET_PENDING = b"writel 0x8000210 0x4000000\n"  # SPI 122, the "gpu" interrupt
POLL_S = 0.0003

GPU_ID, L2_FEATURES, MEM_FEATURES, MMU_FEATURES, AS_PRESENT, JS_PRESENT = (
    0x00, 0x04, 0x10, 0x14, 0x18, 0x1C)
INT_RAWSTAT, INT_STAT, GPU_CMD = 0x20, 0x2C, 0x30
PERFCNT_BASE, PERFCNT_CFG = 0x60, 0x68
SHADER_PRESENT, TILER_PRESENT, L2_PRESENT, PRESENT_TO_READY = 0x100, 0x110, 0x120, 0x40
AS_TRANSTAB, AS_STRIDE = 0x2400, 0x40

SAMPLE, CLEAN_CACHES, CLEAN_AND_INVALIDATE_CACHES = 4, 7, 8
RESET_DONE, SAMPLE_DONE, CLEAN_DONE = 1 << 8, 1 << 16, 1 << 17

BLOCK_WORDS = 64
BLOCK_HEADER = [0, 0, 0xFFFF, 0]  # the third word says which counters are on
JUNK_BLOCK = [0, 0, 0, 0] + [0xDEADBEEF] * 60
PAGE_ADDRESS_BITS = 0xFFFF_FFFF_F000


@dataclass(frozen=True)
class Model:
    name: str
    compatible: str
    gpu_id: int
    core_mask: int
    slices: int
    blocks: list  # the kind of each block of a dump; None is a hole
    counters: dict  # one counter of each kind of block: symbol to (kind, word)


BIFROST_COUNTERS = {"GPU_ACTIVE": ("jm", 6), "TRIANGLES": ("tiler", 6),
                    "L2_EXT_READ_BEATS": ("l2", 32), "FRAG_ACTIVE": ("core", 4)}
MODELS = {
    "g52": Model("Mali-G52", "arm,mali-bifrost", 0x72120000, 0x3, 1,
                 ["jm", "tiler", "l2", "core", "core"], BIFROST_COUNTERS),
    "g57": Model("Mali-G57", "arm,mali-valhall-jm", 0x90930000, 0x50045, 4,
                 ["jm", "tiler"] + ["l2"] * 4 +
                 ["core" if bit in (0, 2, 6, 16, 18) else None for bit in range(19)],
                 BIFROST_COUNTERS),
    "t720": Model("Mali-T720", "arm,mali-t720", 0x07201010, 0x3, 1,
                  ["core", "core", None, None, "tiler", "l2", None, "jm"],
                  {"GPU_ACTIVE": ("jm", 4), "TRIANGLES": ("tiler", 4),
                   "L2_EXT_READ_BEATS": ("l2", 5), "FRAG_ACTIVE": ("core", 4)}),
}


class FakeMali(threading.Thread):
    def __init__(self, model, ram, qtest):
        super().__init__(daemon=True)
        self.model = model
        self.words = memoryview(ram).cast("I")
        self.qtest = qtest
        self.random = random.Random(1)
        self.dumps = []  # what each dump added to each of model.counters
        self.samples_to_stall = 0
        self.running = True
        self.preset_registers()

    def store(self, address, value):
        self.words[(address - RAM_ADDRESS) // 4] = value

    def load(self, address):
        return self.words[(address - RAM_ADDRESS) // 4]

    def load_64(self, address):
        return self.load(address) | self.load(address + 4) << 32

    def preset_registers(self):
        registers = {GPU_ID: self.model.gpu_id, L2_FEATURES: 0x07110206,
                     MEM_FEATURES: (self.model.slices - 1) << 8 | 1, MMU_FEATURES: 0x2830,
                     AS_PRESENT: 0xFF, JS_PRESENT: 7, INT_RAWSTAT: RESET_DONE}
        for present, mask in ((SHADER_PRESENT, self.model.core_mask), (TILER_PRESENT, 1),
                              (L2_PRESENT, 1)):
            registers[present] = registers[present + PRESENT_TO_READY] = mask
        for offset, value in registers.items():
            self.store(REGISTERS_ADDRESS + offset, value)

    def translate(self, gpu_address):
        space = self.load(REGISTERS_ADDRESS + PERFCNT_CFG) >> 4 & 0xF
        entry = self.load_64(REGISTERS_ADDRESS + AS_TRANSTAB + AS_STRIDE * space)
        for shift in (39, 30, 21, 12):
            entry = self.load_64((entry & PAGE_ADDRESS_BITS) + 8 * (gpu_address >> shift & 0x1FF))
            assert entry & 1, f"the driver has not mapped {gpu_address:#x}"
        return entry & PAGE_ADDRESS_BITS | gpu_address & 0xFFF

    def write_dump(self):
        base = self.load_64(REGISTERS_ADDRESS + PERFCNT_BASE)
        sums = dict.fromkeys(self.model.counters, 0)
        for position, kind in enumerate(self.model.blocks):
            block = JUNK_BLOCK
            if kind:
                block = BLOCK_HEADER + self.random.choices(range(1, 1 << 19), k=BLOCK_WORDS - 4)
            address = self.translate(base + position * BLOCK_WORDS * 4)
            for index, value in enumerate(block):
                self.store(address + 4 * index, value)
            for symbol, (its_kind, index) in self.model.counters.items():
                sums[symbol] += block[index] if its_kind == kind else 0
        self.dumps.append(sums)

    def interrupt(self, cause):
        self.store(REGISTERS_ADDRESS + INT_STAT, cause)
        self.qtest.sendall(GIC_SET_PENDING)
        self.qtest.recv(64)

    def run(self):
        while self.running:
            command = self.load(REGISTERS_ADDRESS + GPU_CMD)
            if command not in (SAMPLE, CLEAN_CACHES, CLEAN_AND_INVALIDATE_CACHES):
                time.sleep(POLL_S)
                continue
            # The driver waits for these three, so this cannot wipe out a later command.
            self.store(REGISTERS_ADDRESS + GPU_CMD, 0)
            if command != SAMPLE:
                self.interrupt(CLEAN_DONE)
            elif self.samples_to_stall:
                self.samples_to_stall -= 1
            else:
                self.write_dump()
                self.interrupt(SAMPLE_DONE)
