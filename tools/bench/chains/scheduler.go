// SPDX-License-Identifier: GPL-2.0

// As main.c, for a goroutine that is often on its thread's stack: its own stack grows and
// shrinks, it allocates, and the runtime preempts it.
package main

import (
	"os"
	"runtime"
	"strconv"
	"time"
)

var kept []byte

//go:noinline
func descend(depth int) byte {
	var ballast [512]byte
	ballast[depth%512] = 1
	if depth == 0 {
		kept = make([]byte, 64<<10)
		return 0
	}
	return descend(depth-1) + ballast[depth%7]
}

//go:noinline
func work() {
	for i := 0; i < 200; i++ {
		descend(i % 50)
	}
}

//go:noinline
func outer(seconds int) {
	os.WriteFile("/proc/thread-self/comm", []byte("work"), 0)
	for end := time.Now().Add(time.Duration(seconds) * time.Second); time.Now().Before(end); {
		work()
	}
	os.WriteFile("/proc/thread-self/comm", []byte("done"), 0)
}

func init() {
	runtime.LockOSThread()
}

func main() {
	seconds, _ := strconv.Atoi(os.Args[1])
	outer(seconds)
}
