"""Debian's arm64 kernel and systemd in QEMU, with a fake Mali."""

import contextlib
import mmap
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from fake_mali import FakeMali
from harness import SOURCE
from machine import Machine, output_of

HERE = Path(__file__).parent
RAM_BYTES = 1 << 30
KERNEL_PACKAGES = {"6.1": "linux-image-arm64", "6.12": "linux-image-6.12-arm64"}
MODULES = ["panfrost", "governor_simpleondemand", "virtio_mmio", "9pnet_virtio", "9p"]
BASE_PACKAGES = ["base-files", "coreutils", "dash", "diffutils", "dpkg", "grep", "kmod", "libc-bin",
                 "init-system-helpers", "mount", "perl-base", "sed", "systemd", "udev",
                 "util-linux"]
QEMU = ["qemu-system-aarch64", "-machine", "virt,gic-version=3", "-accel", "tcg",
        "-cpu", "cortex-a53", "-smp", "2", "-m", f"{RAM_BYTES}B", "-nodefaults", "-nic", "none",
        "-display", "none", "-no-reboot"]
# panfrost is kept from loading, so that a test can load it late.
KERNEL_ARGUMENTS = ("console=ttyAMA0 quiet panic=-1 modprobe.blacklist=panfrost "
                    "systemd.unit=basic.target systemd.wants=test-shell.service")


def debian_root(*arguments):
    return Path(output_of(SOURCE / "packaging/debian-root", *arguments))


def unpack_kernel(version):
    newest = f"?reverse-depends(?exact-name({KERNEL_PACKAGES[version]}))"
    return debian_root("--no-depends", "arm64", newest)


def copy_modules(kernel, root):
    """Only MODULES and what they need, out of thousands."""
    release = next((kernel / "lib/modules").iterdir())
    files = {path.name.split(".")[0].replace("-", "_"): path for path in release.rglob("*.ko*")}
    target = root / "usr/lib/modules" / release.name
    target.mkdir(parents=True)
    for index in release.glob("modules.*"):
        shutil.copy(index, target)
    wanted = [name for name in MODULES if name in files]  # the others are built in
    for name in wanted:
        shutil.copy(files[name], target)
        depends = output_of("/sbin/modinfo", "--field=depends", files[name]).replace("-", "_")
        wanted += [other for other in depends.split(",") if other and other not in wanted]
    output_of("/sbin/depmod", "--basedir", root / "usr", release.name)


def dependencies_of(package):
    """The first choice of each dependency: the board has these and a base system, nothing else."""
    return re.findall(r"(?:^|, )([\w.+-]+)", output_of("dpkg-deb", "--field", package, "Depends"))


def write_initramfs(folder, kernel, package):
    additions = shutil.copytree(HERE / "root", folder / "additions")
    copy_modules(kernel, additions)
    base = debian_root("arm64", *BASE_PACKAGES, *dependencies_of(package))
    with open(folder / "initramfs", "wb") as archive:
        for root in (base, additions):
            subprocess.run("find . -name gconv -prune -o -print | cpio --quiet -o -H newc -R 0:0",
                           shell=True, check=True, cwd=root, stdout=archive)
    return folder / "initramfs"


def write_device_tree(folder, model):
    tree = folder / "board.dtb"
    subprocess.run([*QEMU, "-machine", f"dumpdtb={tree}"], check=True, capture_output=True)
    source = output_of("dtc", "-q", "-O", "dts", tree)
    source += (HERE / "mali.dts").read_text().replace("COMPATIBLE", model.compatible)
    output_of("dtc", "-q", "-o", tree, input=source)
    return tree


@contextlib.contextmanager
def boot(folder, kernel_version, model, package):
    """Yields a Machine whose `mali` is the fake GPU."""
    kernel = unpack_kernel(kernel_version)
    share = folder / "share"
    share.mkdir()
    ram = open(os.memfd_create("ram"), "r+b")
    ram.truncate(RAM_BYTES)
    qtest, qemu_end = socket.socketpair()
    mali = FakeMali(model, mmap.mmap(ram.fileno(), 0), qtest)
    command = [
        *QEMU, "-kernel", next((kernel / "boot").glob("vmlinuz-*")), "-append", KERNEL_ARGUMENTS,
        "-initrd", write_initramfs(folder, kernel, package),
        "-dtb", write_device_tree(folder, model), "-serial", "stdio",
        "-machine", "memory-backend=ram", "-object", "memory-backend-file,id=ram,share=on,"
        f"size={RAM_BYTES},mem-path=/proc/self/fd/{ram.fileno()}",
        "-chardev", f"socket,id=qtest,fd={qemu_end.fileno()}",
        "-qtest", "chardev:qtest", "-qtest-log", "none",
        "-fsdev", f"local,id=share,path={share},security_model=none",
        "-device", "virtio-9p-device,fsdev=share,mount_tag=share"]
    with ram, qtest, qemu_end, subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            pass_fds=(ram.fileno(), qemu_end.fileno())) as qemu:
        board = Machine(qemu, share)
        board.mali = mali
        mali.start()
        try:
            board.expect(b"shell-ready")
            yield board
        finally:
            mali.running = False
            mali.join()
            qemu.kill()
            (folder / "initramfs").unlink()
