# SPDX-License-Identifier: GPL-2.0
"""The helper's protocol and sandbox. These cases start as root."""

import fcntl
import re
import signal
import subprocess
from pathlib import Path

from harness import (BUILD, LIBC, attempt, case, cases, compile_program,
                     convert, entry_point, equal, rules_at, run, symbols,
                     without_section_headers)

UID = 61000
HELPER = [BUILD / "plain/unwindctl", "helper"]


def helper(file, *options, prefix=()):
    """Return the exit status, the table and the message."""
    with open(file, "rb") as source, open("table", "wb") as table:
        result = attempt(*prefix, *HELPER, *(options or ["--uid", UID]),
                         stdin=source, stdout=table, env={})
    return result.returncode, Path("table").read_bytes(), result.stderr


@cases({"libc": lambda: LIBC,
        "python3": lambda: "/usr/bin/python3",
        "no section headers": lambda: without_section_headers(LIBC),
        "musl": lambda: compile_program("-static", compiler="musl-gcc")})
def helper_writes_what_convert_does(make):
    file = make()
    equal(helper(file), (0, convert(file, "extended").read_bytes(), ""))


@case
def helper_infers_rules_without_eh_frame():
    run("objcopy", "-R", ".eh_frame*", compile_program(), "bare")
    status, table, message = helper("bare")
    equal((status, message), (0, ""))
    equal(rules_at("table", [entry_point("bare"), symbols("bare")["_init"]]),
          ["root", "sp+8 inferred"])


@case
def helper_fails_with_one_line_and_no_table():
    equal(helper(__file__), (1, b"", "not an ELF file\n"))


@cases({uid or "empty": uid
        for uid in ["0", "-1", "4294967295", "4294967296", "5x", ""]})
def helper_refuses_uid(uid):
    equal(helper(LIBC, "--uid", uid),
          (2, b"", "the helper needs --uid with a uid other than 0\n"))


@case
def helper_stops_if_it_cannot_change_uid():
    status, table, message = helper(
        LIBC, prefix=["setpriv", "--bounding-set=-setuid"])
    equal((status, table), (1, b""))
    assert message.startswith(f"cannot become uid {UID}"), message


def check_confined(process):
    status = dict(re.findall(r"(\w+):\s*?(.*)\n",
                             (process / "status").read_text()))
    for name in ("Uid", "Gid"):
        equal(status[name].split(), [str(UID)] * 4)
    for name in ("CapInh", "CapPrm", "CapEff", "CapAmb"):
        equal(int(status[name], 16), 0)
    equal([status[name].strip() for name in ("Groups", "NoNewPrivs",
                                             "Seccomp")], ["", "1", "2"])

    # The files of a process that is not dumpable belong to root.
    equal((process / "mem").stat().st_uid, 0)

    limits = (process / "limits").read_text()
    for name, value in {"address space": 1 << 30, "cpu time": 60,
                        "core file size": 0, "open files": 0,
                        "processes": 0}.items():
        assert re.search(f"Max {name} +{value} +{value} ", limits), limits


@case
def helper_has_no_privilege():
    command = ["setpriv", "--groups=1,2", "--inh-caps=+chown", *HELPER,
               "--uid", str(UID)]
    with open(LIBC, "rb") as source, \
            subprocess.Popen(command, stdin=source, bufsize=0,
                             stdout=subprocess.PIPE) as process:
        # The table does not fit in the pipe, so the helper waits for us.
        capacity = fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ)
        process.stdout.read(1)
        check_confined(Path(f"/proc/{process.pid}"))
        assert len(process.stdout.read()) > capacity
    equal(process.returncode, 0)


@case
def helper_touches_its_input_only_in_the_sandbox():
    status, _, message = helper(LIBC, prefix=["strace", "-o", "calls"])
    equal((status, message), (0, ""))
    calls = Path("calls").read_text()
    entered = re.search(r"^(seccomp|prctl)\(.*MODE_FILTER.* = 0$", calls, re.M)
    first_use = re.search(r"^\w*(read|stat|seek|fcntl)\w*\(0,", calls, re.M)
    assert entered.end() < first_use.start(), calls


@cases({"allows allocate": ("allocate", 0), "hides files": ("stat", 1)} |
       {f"kills {action}": (action, -signal.SIGSYS) for action in
        ["map-code", "map-input", "map-shared", "map-huge", "write-input",
         "open", "fork", "signal"]})
def sandbox(example):
    action, status = example
    result = attempt(BUILD / "sandbox_probe", UID, action,
                     stdin=subprocess.DEVNULL)
    equal(result.returncode, status)
