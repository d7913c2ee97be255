# SPDX-License-Identifier: GPL-2.0
"""Run QEMU under a time-out and judge what the kernel said."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import build_root, host

_KERNEL_ARGUMENTS = (
    "console=ttyS0 loglevel=5 panic=-1 oops=panic panic_on_warn=1 "
    "softlockup_panic=1 hung_task_panic=1 no_timer_check"
)

# Reports that do not all end in a panic.
_KERNEL_TROUBLE = re.compile(
    r"^\[[ \d.]+\] (WARNING:|BUG:|Oops|Kernel panic|UBSAN:|watchdog: BUG|"
    r"(rcu: )?INFO: (rcu|task))", re.MULTILINE)

_POLL_SECONDS = 0.05

# Bookworm's QEMU can go on running code that another CPU has patched, so a
# kernel that flips a static key now and then dies of a stray int3.
_QEMU_RELEASE = "trixie"


class Disks(NamedTuple):
    """The guest's vda to vde. Only writes to results outlive the guest."""

    root: Path
    modules: Path
    payload: Path
    results: Path
    stock_perf: Path


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory_mb: int
    timeout_seconds: int
    kvm: bool = False
    icount: bool = False


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _command(machine: Machine, kernel: Path, initramfs: Path,
             disks: Disks) -> list[host.Argument]:
    command: list[host.Argument] = [
        # No guest outlives us, however we end.
        "setpriv", "--pdeathsig", "KILL",
        *build_root.command_prefix(_QEMU_RELEASE, disks.results.parent),
        # For what the guest writes to its disks.
        "env", f"TMPDIR={disks.results.parent}",
        "qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot",
        "-display", "none", "-nic", "none",
        # Spare devices and a fifth level of page tables slow emulation down.
        "-machine", "q35,sata=off,smbus=off,smm=off", "-cpu", "max,la57=off",
        "-accel", "kvm" if machine.kvm else "tcg",
        "-smp", str(machine.cpus), "-m", str(machine.memory_mb),
        "-kernel", kernel, "-initrd", initramfs, "-append", _KERNEL_ARGUMENTS,
        "-serial", "file:console",
        # Without ioeventfd, a write is on the host before the guest goes on.
        "-device", "virtio-serial-pci,ioeventfd=off",
    ]
    if machine.icount:
        command += ["-icount", "shift=0,sleep=off"]
    for port in ("stdout", "stderr", "status"):
        command += ["-chardev", f"file,id={port},path={port}",
                    "-device", f"virtserialport,chardev={port},name={port}"]
    for disk in disks:
        snapshot = "off" if disk == disks.results else "on"
        command += ["-drive", f"file={_escaped(disk)},format=raw,if=virtio,"
                    f"cache=unsafe,snapshot={snapshot}"]
    return command


def _relay_until_exit(qemu: "subprocess.Popen[bytes]", scratch: Path,
                      timeout_seconds: int) -> bool:
    """Copy the guest's output to ours. Return whether it ended in time.

    Going through files means that a slow reader never stalls the guest.
    """
    deadline = time.monotonic() + timeout_seconds
    with ExitStack() as files:
        relays = [(files.enter_context(open(scratch / name, "rb")), sink)
                  for name, sink in (("stdout", sys.stdout.buffer),
                                     ("stderr", sys.stderr.buffer))]
        ended = late = False
        while not (ended or late):
            time.sleep(_POLL_SECONDS)
            ended = qemu.poll() is not None
            late = time.monotonic() > deadline
            for source, sink in relays:
                shutil.copyfileobj(source, sink)
                sink.flush()
    return ended


def boot(machine: Machine, kernel: Path, initramfs: Path, disks: Disks,
         scratch: Path) -> int:
    """Return the status of the guest's command, if the guest stayed well."""
    for name in ("stdout", "stderr", "status", "console"):
        (scratch / name).write_bytes(b"")
    with open(scratch / "qemu.log", "wb") as log, subprocess.Popen(
            _command(machine, kernel, initramfs, disks), cwd=scratch,
            stdin=subprocess.DEVNULL, stdout=log, stderr=log) as qemu:
        try:
            ended = _relay_until_exit(qemu, scratch, machine.timeout_seconds)
        finally:
            qemu.kill()

    console = (scratch / "console").read_text(errors="replace")
    status = (scratch / "status").read_text()
    if _KERNEL_TROUBLE.search(console):
        problem = "the guest's kernel reported trouble"
    elif not ended:
        problem = (f"the guest did not finish in {machine.timeout_seconds} s "
                   "(UNWIND_USER_VM_TIMEOUT)")
    elif qemu.returncode or not status:
        problem = "the guest stopped before the command ended"
    else:
        return int(status)
    raise host.Failure(f"{problem}; its console:\n{console}"
                       f"{(scratch / 'qemu.log').read_text()}vm: {problem}")
