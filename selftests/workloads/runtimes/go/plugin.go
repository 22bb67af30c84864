// SPDX-License-Identifier: GPL-2.0

//go:build plugins
// +build plugins

package main

import (
	"os"
	"plugin"
)

func init() {
	ways["plugin"] = inPlugin
}

//go:noinline
func inPlugin() {
	library, err := plugin.Open(os.Getenv("PLUGIN"))
	if err != nil {
		panic(err)
	}
	outer, _ := library.Lookup("Outer")
	os.Setenv("WAIT", "sleep")
	outer.(func())()
}
