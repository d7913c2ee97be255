# SPDX-License-Identifier: GPL-2.0
"""The command line."""

import argparse
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

_USAGE = """\
%(prog)s [-p PID | -a | -G CGROUP] [-d SECONDS] [-F HZ] [--off-cpu]
                      [--inline] [--native] -o FILE [-- COMMAND...]
       %(prog)s -i perf.data [-e EVENT] [--off-cpu] [--inline] -o FILE
       %(prog)s --serve [--listen HOST:PORT] [--token-file FILE] [-F HZ]"""

_CGROUPS = Path("/sys/fs/cgroup")
_MACHINE_HZ = 99
_PROGRAM_HZ = 499
_MAX_SECONDS = 10**8

# The options that each way of working takes, by their names in a Namespace.
_FOR_INPUT = {"input", "event", "off_cpu", "inline", "output"}
_ONLY_FOR_SERVE = {"serve", "listen", "token_file", "max_seconds",
                   "max_requests", "tls"}
_FOR_SERVE = _ONLY_FOR_SERVE | {"frequency", "inline", "native", "all"}


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text.removesuffix("s"))) < _MAX_SECONDS:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return int(text)


def _pids(text: str) -> str:
    """With commas, as from pgrep -d, or with spaces, as from pidof."""
    pids = [_count(word) for word in text.replace(",", " ").split() or [text]]
    for pid in pids:
        if not os.path.exists(f"/proc/{pid}"):
            raise argparse.ArgumentTypeError(f"there is no process {pid}")
    return ",".join(map(str, pids))


def _cgroup(text: str) -> str:
    """As in /proc/PID/cgroup, or as a directory."""
    path = Path(text.removeprefix("0::"))
    if path.is_relative_to(_CGROUPS):
        path = path.relative_to(_CGROUPS)
    name = str(path).lstrip("/").removeprefix("perf_event/")
    if "," in name:
        raise argparse.ArgumentTypeError("perf takes no cgroup with a comma")
    if not text or not any(Path(_CGROUPS, hierarchy, name).is_dir()
                           for hierarchy in ("", "perf_event")):
        raise argparse.ArgumentTypeError(f"there is no cgroup {text!r}")
    return name or "."


def _address(text: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
        if parts.port is not None:
            return parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not HOST:PORT")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sframe-profile", usage=_USAGE, allow_abbrev=False,
        description="Profile with whole stacks, and write a flame graph or a "
        "file for other tools.")
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND",
        help="run and profile it; with -p, -a or -G, record while it runs")
    add("-o", "--output", action="append", type=Path, metavar="FILE",
        help="ends in .svg, .folded, .pb.gz or .data; may be repeated")
    target = parser.add_mutually_exclusive_group().add_argument
    target("-p", "--pid", type=_pids, help="profile these processes")
    target("-a", "--all", action="store_true", help="profile the machine")
    target("-G", "--cgroup", type=_cgroup, help="profile this cgroup")
    add("-d", "--duration", type=_seconds, metavar="SECONDS",
        help="default: until Ctrl-C, or until the target ends")
    add("-F", "--frequency", type=_count, metavar="HZ",
        help=f"default: {_PROGRAM_HZ}; {_MACHINE_HZ} with -a, -G and --serve")
    add("--off-cpu", action="store_true",
        help="weigh stacks by the time blocked, in microseconds")
    add("--inline", action="store_true",
        help="show inlined functions, and give pprof source lines")
    add("--native", action="store_true",
        help="show the interpreter's or JVM's frames, not Python's or Java's")
    add("-i", "--input", type=Path, metavar="FILE", help="convert a recording")
    add("-e", "--event", help="of that recording; default: its first")

    add = parser.add_argument_group("serving pprof over HTTP").add_argument
    add("--serve", action="store_true",
        help="answer /debug/pprof/profile and /metrics")
    add("--listen", type=_address, default="127.0.0.1:7071",
        metavar="HOST:PORT", help="default: %(default)s")
    add("--token-file", type=Path, default="/var/lib/sframe-profile/token",
        metavar="FILE", help="made if it is missing; default: %(default)s")
    add("--tls", type=Path, metavar="FILE",
        help="speak HTTPS, with the key and certificates in this PEM file")
    add("--max-seconds", type=_count, default=300, metavar="N",
        help="the longest profile; default: %(default)s")
    add("--max-requests", type=_count, default=4, metavar="N",
        help="profiles at a time; default: %(default)s")
    return parser


def _refuse_others(parser: argparse.ArgumentParser, names: set[str],
                   mode: str) -> None:
    for name in sorted(names):
        option = "--" + name.replace("_", "-")
        parser.error(f"{'a command' if name == 'command' else option} "
                     f"does not go with {mode}")


def parse() -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    given = {name for name, default in vars(parser.parse_args([])).items()
             if getattr(options, name) != default}

    if options.serve:
        _refuse_others(parser, given - _FOR_SERVE, "--serve")
    elif not options.output:
        parser.error("name a file to write, such as -o cpu.svg")
    elif options.input:
        _refuse_others(parser, given - _FOR_INPUT, "-i")
    elif not given & {"pid", "all", "cgroup", "command"}:
        parser.error("say what to profile: -p PID, -a, -G CGROUP or a command")
    else:
        _refuse_others(parser, given & (_ONLY_FOR_SERVE | {"event"}),
                       "a recording")
    if options.off_cpu and options.frequency:
        parser.error("--off-cpu takes every switch, and has no use for -F")
    if options.command and not shutil.which(options.command[0]):
        parser.error(f"{options.command[0]}: no such command")

    if not options.frequency:
        is_wide = options.all or options.cgroup or options.serve
        options.frequency = _MACHINE_HZ if is_wide else _PROGRAM_HZ
    return options
