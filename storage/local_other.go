//go:build !linux

package storage

import "os"

func startWriteback(*os.File, int64, int64) {}

func exchange(_, _ string) bool { return false }

func isMountPoint(string) bool { return false }
