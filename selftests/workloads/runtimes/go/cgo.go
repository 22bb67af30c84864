// SPDX-License-Identifier: GPL-2.0

package main

// void c_sleeps(void);
// void c_naps(void);
// void c_calls_back(void);
import "C"

func init() {
	ways["c"] = inC
	ways["callback"] = throughC
	ways["naps"] = naps
}

//go:noinline
func napInC() {
	C.c_naps()
}

// On the first thread, and on one that the runtime has made.
//
//go:noinline
func naps() {
	done := make(chan bool)
	napInC()
	go func() {
		napInC()
		done <- true
	}()
	<-done
}

//go:noinline
func inC() {
	C.c_sleeps()
}

//go:noinline
func throughC() {
	C.c_calls_back()
}

// Its frames make the runtime move the goroutine's stack.
//
//go:noinline
func grow(depth int) byte {
	var room [4096]byte
	if depth > 0 {
		room[depth] = grow(depth - 1)
	}
	return room[depth/2]
}

//export calledBack
func calledBack() {
	grow(64)
	sleep()
}

//export enter
func enter() {
	Outer()
}
