# SPDX-License-Identifier: GPL-2.0
"""Run QEMU under a time-out and judge what the kernel said."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from . import build_root, host
from .architectures import HOST, Architecture

_KERNEL_ARGUMENTS = (
    "loglevel=5 panic=-1 oops=panic panic_on_warn=1 "
    "softlockup_panic=1 hung_task_panic=1 no_timer_check printk.time=1"
)

# Reports that do not all end in a panic.
_KERNEL_TROUBLE = re.compile(
    r"^\[[ \d.]+\] (WARNING:|BUG:|Oops|Internal error|Kernel panic|UBSAN:|"
    r"watchdog: BUG|(rcu: )?INFO: (rcu|task))", re.MULTILINE)

_POLL_SECONDS = 0.05

# On a busy host, an emulated kernel now and then loses its timer as it boots.
_BOOT_ATTEMPTS = 3

# Time for the console's last lines. A guest that has sent its status is then
# ended, since QEMU for s390x now and then outlives the guest's power-off.
_POWER_OFF_SECONDS = 10

_PORTS = ("stdout", "stderr", "status", "booted")

# Bookworm's QEMU can go on running code that another CPU has patched, so a
# kernel that flips a static key now and then dies of a stray int3. Trixie's
# does so far more rarely.
_QEMU_RELEASE = "trixie"


# By the names that the guest knows. Only writes to "results" outlive it.
Disks = dict[str, Path]


class End(Enum):
    NOT_YET = auto()
    EXITED = auto()
    LINGERED = auto()
    TIMED_OUT = auto()
    NEVER_BOOTED = auto()


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory_mb: int
    timeout_seconds: int
    boot_seconds: int
    kvm: bool = False
    icount: bool = False
    architecture: Architecture = HOST
    cpu_properties: Sequence[str] = ()
    kernel_arguments: Sequence[str] = ()


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _command(machine: Machine, kernel: Path, initramfs: Path,
             disks: Disks) -> list[host.Argument]:
    arch, scratch = machine.architecture, disks["results"].parent
    threads = "single" if machine.icount else arch.tcg_threads
    command: list[host.Argument] = [
        # No guest outlives us, however we end.
        "setpriv", "--pdeathsig", "KILL",
        *build_root.command_prefix(_QEMU_RELEASE, scratch),
        # For what the guest writes to its disks.
        "env", f"TMPDIR={scratch}",
        f"qemu-system-{arch.gnu}", "-nodefaults", "-no-user-config",
        "-no-reboot", "-display", "none", "-nic", "none",
        "-machine", arch.machine,
        "-cpu", ",".join((arch.cpu, *machine.cpu_properties)),
        "-accel", "kvm" if machine.kvm else f"tcg,thread={threads}",
        "-smp", str(machine.cpus), "-m", str(machine.memory_mb),
        "-kernel", kernel, "-initrd", initramfs,
        "-append", " ".join((f"console={arch.console}", _KERNEL_ARGUMENTS,
                             *machine.kernel_arguments)),
        "-serial", "file:console",
        # Without ioeventfd, a write is on the host before the guest goes on.
        "-device", f"virtio-serial-{arch.virtio_bus},ioeventfd=off",
    ]
    if machine.icount:
        command += ["-icount", "shift=0,sleep=off"]
    for port in _PORTS:
        command += ["-chardev", f"file,id={port},path={port}",
                    "-device", f"virtserialport,chardev={port},name={port}"]
    for name, disk in disks.items():
        snapshot = "off" if name == "results" else "on"
        command += ["-drive", f"file={_escaped(disk)},format=raw,if=none,"
                    f"id={name},cache=unsafe,snapshot={snapshot}",
                    "-device",
                    f"virtio-blk-{arch.virtio_bus},drive={name},serial={name}"]
    return command


def _console(scratch: Path) -> str:
    return (scratch / "console").read_text(errors="replace")


def _hangs_in_boot(scratch: Path, is_overdue: bool) -> bool:
    if (scratch / "booted").stat().st_size:
        return False
    return is_overdue or bool(_KERNEL_TROUBLE.search(_console(scratch)))


def _lingers(scratch: Path) -> bool:
    status = (scratch / "status").stat()
    return (status.st_size > 0
            and time.time() - status.st_mtime > _POWER_OFF_SECONDS)


def _relay_until_exit(qemu: "subprocess.Popen[bytes]", scratch: Path,
                      machine: Machine) -> End:
    """Copy the guest's output to ours.

    Going through files means that a slow reader never stalls the guest.
    """
    start = time.monotonic()
    with ExitStack() as files:
        relays = [(files.enter_context(open(scratch / name, "rb")), sink)
                  for name, sink in (("stdout", sys.stdout.buffer),
                                     ("stderr", sys.stderr.buffer))]
        end = End.NOT_YET
        while end == End.NOT_YET:
            time.sleep(_POLL_SECONDS)
            seconds = time.monotonic() - start
            if qemu.poll() is not None:
                end = End.EXITED
            elif _lingers(scratch):
                end = End.LINGERED
            elif seconds > machine.timeout_seconds:
                end = End.TIMED_OUT
            elif _hangs_in_boot(scratch, seconds > machine.boot_seconds):
                end = End.NEVER_BOOTED
            for source, sink in relays:
                shutil.copyfileobj(source, sink)
                sink.flush()
    return end


def _attempt(command: list[host.Argument], scratch: Path,
             machine: Machine) -> tuple[End, int]:
    """Return how the guest ended, and QEMU's status."""
    for name in (*_PORTS, "console"):
        (scratch / name).write_bytes(b"")
    with open(scratch / "qemu.log", "wb") as log, subprocess.Popen(
            command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=log,
            stderr=log) as qemu:
        try:
            end = _relay_until_exit(qemu, scratch, machine)
        finally:
            qemu.kill()
    return end, qemu.returncode


def boot(machine: Machine, kernel: Path, initramfs: Path, disks: Disks,
         scratch: Path) -> int:
    """Return the status of the guest's command, if the guest stayed well."""
    command = _command(machine, kernel, initramfs, disks)
    for _ in range(_BOOT_ATTEMPTS):
        end, qemu_status = _attempt(command, scratch, machine)
        # Now and then QEMU fails an assertion as the second CPU starts.
        has_crashed = (end == End.EXITED and qemu_status
                       and not (scratch / "booted").stat().st_size)
        if end != End.NEVER_BOOTED and not has_crashed:
            break
        host.progress("the guest stopped before it had booted")

    console = _console(scratch)
    status = (scratch / "status").read_text()
    if _KERNEL_TROUBLE.search(console):
        problem = "the guest's kernel reported trouble"
    elif end == End.TIMED_OUT:
        problem = (f"the guest did not finish in {machine.timeout_seconds} s "
                   "(UNWIND_USER_VM_TIMEOUT)")
    elif not status or (qemu_status and end == End.EXITED):
        problem = "the guest stopped before the command ended"
    else:
        return int(status)
    raise host.Failure(f"{problem}; its console:\n{console}"
                       f"{(scratch / 'qemu.log').read_text()}vm: {problem}")
