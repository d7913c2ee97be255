# SPDX-License-Identifier: GPL-2.0
"""One command in one guest, from set-up to the files that come back."""

import shlex
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from . import (cache, clean_system, host, initramfs, kernels, overlay, qemu,
               runtimes, stock_perf, userland)

_RESULTS_DISK_BYTES = 16 << 30

# Instruction counts repeat once the work left over from booting is done.
_ICOUNT_SETTLE_SECONDS = 5
# Longer than a tick, so that the command's files are newer than its start.
_SETTLE_SECONDS = 0.02


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    release: str  # Of the guest's Debian
    directory: Path | None = None
    load_module: bool = True
    with_perf: bool = True
    clean: bool = False  # A system that has nothing of ours
    runtimes: Sequence[str] = ()


def _settings(job: Job, machine: qemu.Machine, nr_disks: int) -> str:
    """The variables that guest/init and guest/supervise read."""
    settle = _ICOUNT_SETTLE_SECONDS if machine.icount else _SETTLE_SECONDS
    return (f"command=({shlex.join(job.command)})\n"
            f"directory={shlex.quote(str(job.directory or '/root'))}\n"
            f"load_module={int(job.load_module)}\n"
            f"nr_disks={nr_disks}\n"
            f"return_files={int(job.directory is not None)}\n"
            f"settle_seconds={settle}\n")


def _fixed_disks(job: Job, machine: qemu.Machine) -> qemu.Disks:
    if job.clean:
        return {"root": clean_system.disk(job.release, machine.architecture)}
    with ThreadPoolExecutor() as pool:
        disks = {"root": pool.submit(userland.disk, job.release,
                                     machine.architecture)}
        if job.with_perf and not machine.architecture.is_foreign:
            disks["stock-perf"] = pool.submit(stock_perf.disk)
        for name in job.runtimes:
            disks[f"rt-{name}"] = pool.submit(runtimes.disk, name,
                                              machine.architecture)
    return {name: disk.result() for name, disk in disks.items()}


def _boot(job: Job, kernel: kernels.Kernel, machine: qemu.Machine,
          files: Path) -> int:
    """Boot with files laid over the root, and the job's directory in place."""
    with tempfile.TemporaryDirectory(prefix="boot-", dir=cache.ROOT) as name:
        scratch = Path(name)
        disks = {**_fixed_disks(job, machine), "modules": kernel.modules_disk,
                 "payload": scratch / "payload.tar",
                 "results": scratch / "results.tar"}
        tar: list[host.Argument] = ["tar", "--owner=0", "--group=0",
                                    "--file", disks["payload"]]
        host.run(*tar, "--create", "--mode=go+rX", "-C", files, ".")
        if job.directory:
            host.run(*tar, "--append", "-C", "/", f".{job.directory}")
        with open(disks["results"], "wb") as results:
            results.truncate(_RESULTS_DISK_BYTES)
        initramfs.write(kernel, _settings(job, machine, len(disks)),
                        scratch / "initramfs")

        status = qemu.boot(machine, kernel.image, scratch / "initramfs", disks,
                           scratch)
        if job.directory:
            host.run("tar", "--extract", "--no-same-owner", "--touch",
                     "--no-same-permissions", "--file", disks["results"],
                     "-C", job.directory)
        return status


def run(job: Job, get_kernel: Callable[[], kernels.Kernel],
        machine: qemu.Machine) -> int:
    """Run the job and return its status."""
    cache.ROOT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="boot-", dir=cache.ROOT) as name:
        files = Path(name)
        with ThreadPoolExecutor() as pool:
            arch = machine.architecture
            parts: list[Future[object]] = [
                pool.submit(_fixed_disks, job, machine)]
            if not job.clean:
                parts.append(pool.submit(overlay.install_unwindctl, arch,
                                         job.release, files))
            if job.with_perf:
                parts.append(pool.submit(overlay.install_perf, arch, files))
                parts.append(pool.submit(overlay.install_profile, files))
            kernel = get_kernel()
            if not job.clean:
                overlay.install_modules(kernel, files)
            for part in parts:
                part.result()
        return _boot(job, kernel, machine, files)
