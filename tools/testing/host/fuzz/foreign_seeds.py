# SPDX-License-Identifier: GPL-2.0
"""Tasks for the walkers of arm64 and s390x, in the format of task.c."""

import random
import re
import struct

NR_REGS = 32
CODE_TOKEN, STACK_TOKEN, LITERAL_TOKEN = 0x1000, 0x2000, 0xc000


def on_stack(index):
    return STACK_TOKEN | 2 * index


class Arm64:
    target, machine = "walker_arm64", "aarch64"
    options = "-fomit-frame-pointer", "-fno-omit-frame-pointer"
    link = 30
    trampoline = struct.pack("<2I", 0xd2801168, 0xd4000001)
    # What marks a signal frame, and the indexes of words in one
    mark, mark_at, regs_at, ip_at, signal_words = 0x21046508001, 74, 39, 71, 76

    @staticmethod
    def frame(start, ip):
        return [on_stack(start + 2), ip]


class S390x:
    target, machine = "walker_s390", "s390x"
    options = "-mno-backchain", "-mbackchain"
    link = 14
    trampoline = struct.pack(">H", 0x0a77)
    mark, mark_at, regs_at, ip_at, signal_words = 0x0705 << 48, 22, 24, 23, 66

    @staticmethod
    def frame(start, ip):
        """A back chain, and a save area in which any slot may be read."""
        return [on_stack(start + 20), *[ip] * 14, on_stack(start), *[ip] * 4]


def frames(arch, start, ips):
    words = []
    for ip in ips:
        words += arch.frame(start + len(words), ip)
    return words


def registers(arch, link):
    regs = [on_stack(0)] * NR_REGS
    regs[arch.link] = link
    return regs


def under_signal(arch, ip, callers):
    words = [on_stack(arch.signal_words)] * arch.signal_words
    words[arch.regs_at + arch.link] = callers[0]
    words[arch.mark_at], words[arch.ip_at] = LITERAL_TOKEN, ip
    return words + frames(arch, len(words), callers)


def task(arch, table, code, ips, link, stack):
    regs = [token for ip in ips for token in (ip, *registers(arch, link))]
    return b"".join((
        struct.pack(f"<Q24x{len(regs)}H5H3B", arch.mark, *regs, len(table),
                    len(code), 0, 0, 0, 12, 40, 0),
        table, code, struct.pack(f"<{len(stack)}H", *stack)))


def tasks(arch, table, code, listing):
    """Yield some that start in code, of which listing is objdump's."""
    def tokens(pattern):
        return [CODE_TOKEN | int(address, 16) % 0x1000
                for address in re.findall(pattern, listing)]

    chance = random.Random(len(code))
    returns = tokens(r"\t(?:blr?|brasl|basr)\t.*\n *(\w+):")
    trampoline = CODE_TOKEN | len(code)
    code += arch.trampoline + bytes(8)

    for ip in chance.sample(tokens(r"(?m)^ *(\w+):\t"), 12):
        callers = chance.choices(returns, k=12)
        for rules in table, b"":
            yield task(arch, rules, code, (ip, callers[1]), callers[0],
                       frames(arch, 0, callers))
            yield task(arch, rules, code, (trampoline, ip), trampoline,
                       under_signal(arch, ip, callers))
