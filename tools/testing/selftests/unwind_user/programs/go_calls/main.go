// SPDX-License-Identifier: GPL-2.0

// Calls getppid() beneath several mixtures of Go and C. Before each call from
// Go it prints a name for the case and the Go functions on the stack, innermost first.
package main

// void c_outer(int call_back);
// void c_run_thread(void);
import "C"

import (
	"os"
	"runtime"
	"syscall"
)

var currentCase string

//go:noinline
func sample() {
	addresses := make([]uintptr, 100)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(1, addresses)])
	line := currentCase
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		line += ";" + frame.Function
	}
	os.Stdout.WriteString(line + "\n")
	syscall.Syscall(syscall.SYS_GETPPID, 0, 0, 0)
}

// Its frames outgrow a new goroutine's stack, which the runtime then moves.
//
//go:noinline
func recurse(depth int) byte {
	var ballast [1024]byte
	ballast[depth] = 1
	if depth == 0 {
		sample()
		return 0
	}
	return recurse(depth-1) + ballast[depth/2]
}

//export calledFromC
//go:noinline
func calledFromC() {
	sample()
}

//go:noinline
func callC(callBack C.int) {
	C.c_outer(callBack)
}

var done = make(chan bool)

func goroutine() {
	recurse(20)
	done <- true
}

func main() {
	currentCase = "main"
	recurse(2)

	currentCase = "goroutine"
	go goroutine()
	<-done

	callC(0)

	currentCase = "go_c_go"
	callC(1)

	currentCase = "c_go"
	C.c_run_thread()
}
