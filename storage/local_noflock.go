//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package storage

import (
	"errors"
	"os"
)

func tryLock(*os.File) error { return errors.ErrUnsupported }
