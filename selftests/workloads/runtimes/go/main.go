// SPDX-License-Identifier: GPL-2.0

// Waits on its first thread, below a known chain of calls, in the way that $WAIT names.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
)

var ways = map[string]func(){"sleep": sleep, "spin": spin}

func init() {
	runtime.LockOSThread()
}

//go:noinline
func sleep() {
	for {
		syscall.Nanosleep(&syscall.Timespec{Sec: 1000}, nil)
	}
}

//go:noinline
func count(n int) int {
	if n < 2 {
		return n
	}
	return count(n-1) + count(n-2)
}

//go:noinline
func spin() {
	for {
		count(5)
	}
}

//go:noinline
func middle() {
	fmt.Println("ready")
	ways[os.Getenv("WAIT")]()
}

// Outer is also the entry of the plugin.
//
//go:noinline
func Outer() {
	middle()
}

func main() {
	Outer()
}
