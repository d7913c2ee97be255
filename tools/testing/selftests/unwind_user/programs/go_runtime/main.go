// SPDX-License-Identifier: GPL-2.0

// Enters the kernel from each place where Go's runtime has left the goroutine's stack.
// The argument names the place. Every chain runs through work() and main().
package main

import (
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

var sink []byte

// The heap grows on the thread's stack, by mmap().
//
//go:noinline
func allocate() {
	for i := 0; i < 8; i++ {
		sink = make([]byte, 8<<20)
	}
}

// So does the goroutine's stack, which the call of grow() then asks for.
//
//go:noinline
func grow(index int) byte {
	var ballast [2 << 20]byte
	ballast[index] = 1
	return ballast[index/2]
}

//go:noinline
func keep(index int) byte {
	var ballast [9 << 20]byte
	ballast[index] = grow(index)
	return ballast[index/2]
}

// The handler runs on a third stack, and returns by rt_sigreturn().
//
//go:noinline
func interrupt() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	for i := 0; i < 8; i++ {
		syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(syscall.Getpid()),
			uintptr(syscall.Gettid()), uintptr(syscall.SIGUSR1))
	}
}

// A goroutine that is locked to its thread parks that, with futex(), beneath mcall().
//
//go:noinline
func yield() {
	for i := 0; i < 8; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func work(place string) {
	switch place {
	case "systemstack":
		allocate()
	case "morestack":
		keep(len(place))
	case "signal":
		interrupt()
	case "mcall":
		yield()
	}
}

func main() {
	debug.SetGCPercent(-1)
	runtime.LockOSThread()
	// A copy of a stack leads to no other while a thread that starts holds the mmap lock.
	time.Sleep(300 * time.Millisecond)
	work(os.Args[1])
}
