//go:build unix

package mcpclient

import (
	"os"
	"syscall"
)

// ownGroup makes the child lead a process group, so that what npx or a shell starts can be ended with it.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// These fail only for a group that is gone.

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
