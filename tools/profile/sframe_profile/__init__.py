# SPDX-License-Identifier: GPL-2.0
"""From a running system to a profile. perf records, sums up and names."""


class Failure(Exception):
    """Its text is all that the user needs to see."""
