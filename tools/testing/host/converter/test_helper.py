# SPDX-License-Identifier: GPL-2.0
"""The helper's protocol and sandbox. These cases start as root."""

import errno
import fcntl
import re
import subprocess
import tempfile
from pathlib import Path

from commands import attempt, run
from common import (LIBC, PROGRAMS, cases, compile_program, convert,
                    entry_point, rules_at, symbols, without_section_headers)

UID = 61000
HELPER = [PROGRAMS / "plain/unwindctl", "helper"]
# setpriv keeps root's capabilities until exec, so it can start a program
# under a directory that the new user cannot search.
UNPRIVILEGED = ["/usr/bin/setpriv", f"--reuid={UID}", f"--regid={UID}",
                "--clear-groups", "--inh-caps=-all", "--bounding-set=-all"]


def helper(file, *options, prefix=UNPRIVILEGED, env={}):
    """Return the exit status, the table and the message."""
    with open(file, "rb") as source, open("table", "wb") as table:
        result = attempt(*prefix, *HELPER, *options, stdin=source,
                         stdout=table, env=env)
    return result.returncode, Path("table").read_bytes(), result.stderr


@cases("make",
       {"libc": lambda: LIBC,
        "perl": lambda: "/usr/bin/perl",
        "no section headers": lambda: without_section_headers(LIBC),
        "musl": lambda: compile_program("-static", compiler="musl-gcc")})
def test_helper_writes_what_convert_does(make):
    file = make()
    assert helper(file) == (0, convert(file, "extended").read_bytes(), "")


def test_helper_describes_a_runtime_after_the_table():
    status, output, message = helper("/usr/bin/python3")
    table = convert("/usr/bin/python3", "extended").read_bytes()
    assert (status, output[:len(table)], message) == (0, table, "")
    assert b"CPython 3." in output[len(table):]


def test_helper_infers_rules_without_eh_frame():
    run("objcopy", "-R", ".eh_frame*", compile_program(), "bare")
    status, table, message = helper("bare")
    assert (status, message) == (0, "")
    assert (rules_at("table", [entry_point("bare"), symbols("bare")["_init"]])
            == ["root", "sp+8 inferred"])


def test_helper_fails_with_one_line_and_no_table():
    assert helper(__file__) == (1, b"", "not an ELF file\n")


def test_helper_refuses_to_run_as_root():
    assert helper(LIBC, prefix=[]) == (
        1, b"", "the helper must not run as root\n")


def test_helper_tells_an_older_module_what_to_do():
    status, table, message = helper(LIBC, "--uid", UID, prefix=[])
    assert (status, table) == (2, b"")
    assert "reload" in message, message


NEWER_LIBC = """
#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    if (syscall(SYS_madvise, 0, 0, 0) && errno == ENOSYS)
        write(2, "refused\\n", 8);
    return __libc_malloc(size);
}
"""


def test_helper_outlives_a_libc_that_makes_other_calls():
    """glibc 2.43 on arm64 calls madvise(). The tunable has the same effect."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        run("gcc", "-shared", "-fPIC", "-w", "-xc", "-", "-o",
            f"{directory}/newer.so", input=NEWER_LIBC)
        status, table, message = helper(LIBC, env={
            "LD_PRELOAD": f"{directory}/newer.so",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"})
    assert (status, table) == (0, convert(LIBC, "extended").read_bytes())
    assert set(message.split()) == {"refused"}


def check_confined(process):
    status = dict(re.findall(r"(\w+):\s*?(.*)\n",
                             (process / "status").read_text()))
    assert status["NoNewPrivs"].strip() == "1"
    assert status["Seccomp"].strip() == "2"

    # The files of a process that is not dumpable belong to root.
    assert (process / "mem").stat().st_uid == 0

    limits = (process / "limits").read_text()
    for name, value in {"address space": 1 << 30, "cpu time": 60,
                        "core file size": 0, "open files": 0,
                        "processes": 0}.items():
        assert re.search(f"Max {name} +{value} ", limits), limits


def test_helper_confines_itself():
    command = [*UNPRIVILEGED, *HELPER]
    with open(LIBC, "rb") as source, \
            subprocess.Popen(command, stdin=source, bufsize=0,
                             stdout=subprocess.PIPE) as process:
        # The table does not fit in the pipe, so the helper waits for us.
        capacity = fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ)
        process.stdout.read(1)
        check_confined(Path(f"/proc/{process.pid}"))
        assert len(process.stdout.read()) > capacity
    assert process.returncode == 0


def test_helper_touches_its_input_only_in_the_sandbox():
    status, _, message = helper(
        LIBC, prefix=["strace", "-o", "calls", *UNPRIVILEGED])
    assert (status, message) == (0, "")
    calls = Path("calls").read_text()
    entered = re.search(r"^(seccomp|prctl)\(.*MODE_FILTER.* = 0$", calls, re.M)
    first_use = re.search(r"^\w*(read|stat|seek|fcntl)\w*\(0,", calls, re.M)
    assert entered.end() < first_use.start(), calls
    assert "ENOSYS" not in calls[entered.end():], calls


@cases("action, status",
       {f"allows {action}": (action, 0)
        for action in ["allocate", "stat-input"]} |
       {f"refuses {action}": (action, errno.ENOSYS) for action in
        ["map-code", "map-input", "map-shared", "map-huge", "write-input",
         "control-output", "stat-path", "open", "fork", "signal",
         "set-limit"]})
def test_sandbox(action, status):
    result = attempt(*UNPRIVILEGED, PROGRAMS / "sandbox_probe", action,
                     stdin=subprocess.DEVNULL)
    assert result.returncode == status
