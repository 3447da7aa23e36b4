package main

import (
	"syscall"
	"time"
)

// processorTime returns what all threads of this process have used.
func processorTime() time.Duration {
	var created, ended, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess() // a constant handle, so neither call fails
	_ = syscall.GetProcessTimes(self, &created, &ended, &kernel, &user)
	ticks := (int64(kernel.HighDateTime)+int64(user.HighDateTime))<<32 + int64(kernel.LowDateTime) + int64(user.LowDateTime)
	return time.Duration(100 * ticks)
}
