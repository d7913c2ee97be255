#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write an x86-64 program whose frame pointers are sound and whose CFI is not.

Its functions call one another at random. Each chain ends in getppid(), after
printing the return addresses that a shadow stack holds, innermost first and up
to the one into main().
"""
import random
import sys

NR_FUNCTIONS = 48
NR_CHAINS = 60
MAX_DEPTH = 12

PUSHED = ".cfi_def_cfa_offset 16; .cfi_offset 6, -16"
RECORD = ".cfi_def_cfa_register 6"


def directives(rng):
    """What is said after the push and after the move; None for no FDE."""
    return rng.choice([
        (PUSHED, RECORD),
        None,
        ("", ""),
        (PUSHED, ""),
        (".cfi_def_cfa_offset 16", RECORD),
        (PUSHED, f".cfi_def_cfa 7, {8 * rng.randrange(1, 40)}"),
        (PUSHED, f".cfi_def_cfa 6, {8 * rng.randrange(3, 40)}"),
        (PUSHED, f"{RECORD}; .cfi_offset 16, {-8 * rng.randrange(2, 6)}"),
        (PUSHED, f"{RECORD}; .cfi_undefined 16"),
        (PUSHED, f"{RECORD}; .cfi_escape 0x0f, 1, 0x96"),
        (f".cfi_signal_frame; {PUSHED}", RECORD),
    ])


def function(rng, number):
    """Takes a list of the functions that are still to be called."""
    cfi = directives(rng)
    start, end = (".cfi_startproc", ".cfi_endproc") if cfi else ("", "")
    pushed, moved = cfi or ("", "")
    # An FDE may end before its function does.
    early_end, end = (end, "") if rng.random() < 0.1 else ("", end)
    return f"""
    .type f{number}, @function
f{number}: {start}
    push %rbp; {pushed}
    mov %rsp, %rbp; {moved}
    sub ${16 * rng.randrange(8)}, %rsp; {early_end}
    mov 8(%rbp), %rax; mov %rax, (%rsi); sub $8, %rsi
    mov (%rdi), %rax; add $8, %rdi
    call *%rax
    leave; ret; {end}
    .size f{number}, . - f{number}
"""


LEAF_AND_MAIN = f"""
leaf: .cfi_startproc
    push %rbp; {PUSHED}
    mov %rsp, %rbp; {RECORD}
    push %rbx; push %rbx
    mov 8(%rbp), %rax; mov %rax, (%rsi); mov %rsi, %rbx
1:  mov $format, %edi; mov (%rbx), %rsi; xor %eax, %eax; call printf
    add $8, %rbx; cmp $shadow + 8, %rbx; jne 1b
    mov $10, %edi; call putchar
    mov $110, %eax; syscall
    pop %rbx; leave; ret; .cfi_endproc

    .globl main
main: .cfi_startproc
    push %rbp; {PUSHED}
    mov %rsp, %rbp; {RECORD}
    push %rbx; push %rbx
    mov $chains, %ebx
1:  lea 8(%rbx), %rdi; mov $shadow, %esi; call *(%rbx)
    add ${8 * (MAX_DEPTH + 1)}, %rbx; cmpq $0, (%rbx); jne 1b
    xor %eax, %eax; pop %rbx; leave; ret; .cfi_endproc

    .section .note.GNU-stack, "", @progbits
    .data
format: .string " %lx"
    .balign 8
    .skip {8 * MAX_DEPTH}
shadow: .quad 0
chains:
"""


def main():
    rng = random.Random(int(sys.argv[1]))
    functions = [function(rng, number) for number in range(NR_FUNCTIONS)]
    print(".text", *functions, LEAF_AND_MAIN)
    for _ in range(NR_CHAINS):
        chain = [f"f{rng.randrange(NR_FUNCTIONS)}"
                 for _ in range(rng.randint(1, MAX_DEPTH))]
        chain += ["leaf"] * (MAX_DEPTH + 1 - len(chain))
        print(".quad", ", ".join(chain))
    print(".quad 0")


main()
