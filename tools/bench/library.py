# SPDX-License-Identifier: GPL-2.0
"""Time unwind_user_backtrace() beside libunwind and glibc, on this CPU."""

from figures import heading, numbers, show

_RUNS = 5
_TARGET = 0.5
_TARGET_AFTER_DLOPEN = 0.7
_STACKS: dict[str, tuple[int] | tuple[int, str]] = {
    "8 frames": (8,),
    "32 frames": (32,),
    "96 frames": (96,),
    "32 frames, most in a library from dlopen()": (32, "./libchain.so"),
}


def main() -> None:
    best = {name: [min(times) / arguments[0] for times in zip(*(
                numbers("./backtrace_timer", *arguments)
                for _ in range(_RUNS)))]
            for name, arguments in _STACKS.items()}
    heading("Nanoseconds a frame, in the library", peer="libunwind")
    for name, (ours, libunwind, _) in best.items():
        show(name, ours, libunwind,
             _TARGET_AFTER_DLOPEN if "dlopen" in name else _TARGET)
    heading("The same", peer="glibc")
    for name, (ours, _, glibc) in best.items():
        show(name, ours, glibc)


if __name__ == "__main__":
    main()
