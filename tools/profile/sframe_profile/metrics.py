# SPDX-License-Identifier: GPL-2.0
"""The module's counters, for Prometheus."""

from collections.abc import Iterator
from pathlib import Path

from prometheus_client.core import (CollectorRegistry, CounterMetricFamily,
                                    GaugeMetricFamily, Metric)
from prometheus_client.registry import Collector

_STATS = Path("/proc/unwind_user/stats")
_PREFIX = "unwind_user_"

_COUNTERS = {
    "requests": "Requests for a deferred stack",
    "walks": "Stacks that were walked",
    "deferred_walks": "Walks that were deferred",
    "late_walks": "Deferred walks that waited for a table",
    "conversions": "Runs of the converter",
    "resets": "Times that the counters were reset",
}
# By the part of their names before the dot: the family, its label and help.
_LABELLED = {
    "end": ("walk_ends", "reason", "Walks by why they ended; root is whole"),
    "fault": ("faults", "fault", "Files and sections that got no table"),
}
_GAUGES = {
    "tables": "Tables in memory",
    "table_bytes": "Memory of the tables",
    "sections": "Sections that programs have registered",
    "section_bytes": "Memory of the registered sections",
    "waiting_stacks": "Stacks that wait for a table",
    "waiting_stack_bytes": "Memory of the stacks that wait",
    "address_spaces": "Processes that the module keeps state for",
    "watching": "1 while somebody collects stacks",
}


class _Collector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            words = _STATS.read_text().split()
        except FileNotFoundError:
            words = []
        stats = dict(zip(words[::2], map(int, words[1::2])))
        yield GaugeMetricFamily(f"{_PREFIX}loaded",
                                "1 if the module is loaded", bool(stats))

        for kind, names in ((CounterMetricFamily, _COUNTERS),
                            (GaugeMetricFamily, _GAUGES)):
            for name, meaning in names.items():
                if name in stats:
                    yield kind(_PREFIX + name, meaning, stats[name])
        for start, (name, label, meaning) in _LABELLED.items():
            family = CounterMetricFamily(_PREFIX + name, meaning,
                                         labels=[label])
            for key, value in stats.items():
                if key.startswith(f"{start}."):
                    family.add_metric([key.partition(".")[2]], value)
            yield family


def registry() -> CollectorRegistry:
    result = CollectorRegistry()
    result.register(_Collector())
    return result
