# SPDX-License-Identifier: GPL-2.0
"""The last line: how good the profile is, and how to get a better one."""

import os
from collections import Counter

from .folded import printable
from .profile import CUT_REASONS, End, Profile

_WORTH_MENDING = 0.01
_MOSTLY_UNNAMED = 0.2

_LOST = "record less: a lower -F, or fewer tasks"
_STATUS = "sudo unwindctl status"
_REMEDIES = {
    End.LOST: _LOST,
    End.DEPTH_LIMIT: "sudo sysctl kernel.perf_event_max_stack=1024, or more",
    End.NOT_READY: "record again; the tables are kept",
    End.NO_TABLE: "sudo unwindctl selftest",
    End.MEMORY_LIMIT: "raise /sys/module/unwind_user/parameters/max_memory_mb",
}


def _step_without_samples(profile: Profile) -> str:
    if not profile.is_off_cpu:
        return "nothing ran for long; try a higher -F, or --off-cpu"
    if os.geteuid():
        return "no sleep was seen; run it as root"
    return "no task went to sleep; record for longer"


def _step_for_names(profile: Profile, nr_samples: int) -> str:
    unnamed: Counter[tuple[str, bool]] = Counter()
    for stack in profile.stacks:
        for location in stack.locations[:1]:
            mapping = location.mapping
            if (mapping and mapping.path.startswith("/")
                    and mapping.name in mapping.path
                    and location.frames[0].name == f"[{mapping.name}]"):
                unnamed[mapping.name, mapping.was_found] += stack.samples
    for (name, was_found), count in unnamed.most_common(1):
        if count >= _MOSTLY_UNNAMED * nr_samples:
            name = printable(name)
            return (f"for names, install the debug file of {name}"
                    if was_found else f"{name} was not found, or has changed;"
                    " for names, convert where it is"
                    ) + ", or set DEBUGINFOD_URLS"
    return ""


def _next_step(profile: Profile, ends: Counter[End]) -> str:
    nr_samples = sum(ends.values())
    cuts = Counter({end: ends[end] for end in CUT_REASONS})
    if not nr_samples:
        return _step_without_samples(profile)
    if profile.lost:
        return _LOST
    if ends[End.UNKNOWN]:
        return "record with --call-graph sframe"
    if sum(cuts.values()) >= _WORTH_MENDING * nr_samples:
        (end, _), = cuts.most_common(1)
        return (f"most cuts are for \"{CUT_REASONS[end]}\": "
                + _REMEDIES.get(end, _STATUS))
    return _step_for_names(profile, nr_samples)


def _share_whole(ends: Counter[End]) -> str:
    judged = ends[End.ROOT] + sum(ends[end] for end in CUT_REASONS)
    if not judged:
        return ("share whole not known" if ends[End.UNKNOWN]
                else "no user stacks")
    # Rounded down, so that 100% means all.
    return f"{1000 * ends[End.ROOT] // judged / 10:.1f}% whole"


def line(profile: Profile) -> str:
    ends: Counter[End] = Counter()
    for stack in profile.stacks:
        ends[stack.end] += stack.samples
    event = f" of {printable(profile.event)}" * (profile.kind == "count")
    step = _next_step(profile, ends)
    return (f"{sum(ends.values())} samples{event}, {_share_whole(ends)}, "
            f"{profile.lost} lost records." + f" Next: {step}" * bool(step))
