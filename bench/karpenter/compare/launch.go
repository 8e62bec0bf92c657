package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// launchVerb makes this program a launcher. Linux counts the parent's peak memory at the fork towards the child's, so
// a measured program needs a parent that has never held a plan.
const launchVerb = "internal-launch"

type usage struct {
	Started     time.Time `json:"started"`
	Cores       int       `json:"cores"`
	WallSeconds float64   `json:"wallSeconds"`
	CPUSeconds  float64   `json:"cpuSeconds"`
	PeakBytes   int64     `json:"peakBytes"`
	MeanLoad    float64   `json:"meanLoad"` // the one-minute load average, sampled each second
}

// launch runs the command and writes its usage to file descriptor 3.
func launch(command []string) error {
	child := exec.Command(command[0], command[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	u := usage{Cores: runtime.NumCPU()}
	stopWatching := watchLoad()
	start := time.Now()
	err := child.Run()
	u.WallSeconds, u.MeanLoad = time.Since(start).Seconds(), stopWatching()
	if err != nil && child.ProcessState.ExitCode() != exitUnplaced {
		return err
	}
	u.Started = start.UTC().Truncate(time.Second)
	u.CPUSeconds = (child.ProcessState.UserTime() + child.ProcessState.SystemTime()).Seconds()
	u.PeakBytes = int64(child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		u.PeakBytes *= 1024
	}
	return json.NewEncoder(os.NewFile(3, "usage")).Encode(u)
}
