package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// exitUnplaced is how both programs say that they made a plan that leaves pods out.
const exitUnplaced = 3

// run is what one process printed and used.
type run struct {
	usage
	Version      string  `json:"version"`
	Workers      int     `json:"workers"`
	SolveSeconds float64 `json:"solveSeconds"`
	TimedOut     bool    `json:"timedOut"`
	plan         []byte
}

// measure runs a command that prints a plan on standard output and `name: value` lines on standard error.
func measure(command []string) (run, error) {
	var r run
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	usageIn, usageOut, err := os.Pipe()
	if err != nil {
		return r, err
	}
	defer usageIn.Close()
	var stdout, stderr bytes.Buffer
	launcher := exec.Command(self, append([]string{launchVerb}, command...)...)
	launcher.Stdout, launcher.Stderr, launcher.ExtraFiles = &stdout, &stderr, []*os.File{usageOut}
	err = launcher.Run()
	usageOut.Close()
	if err != nil {
		return r, fmt.Errorf("%s: %s", command[0], strings.TrimSpace(stderr.String()))
	}
	if err := json.NewDecoder(usageIn).Decode(&r.usage); err != nil {
		return r, err
	}
	stats := parseStats(stderr.String())
	r.plan, r.Version, r.TimedOut = stdout.Bytes(), stats["version"], stats["timed_out"] == "true"
	if r.SolveSeconds, err = strconv.ParseFloat(stats["solve_seconds"], 64); err != nil || r.SolveSeconds <= 0 {
		return r, fmt.Errorf("%s printed no positive solve_seconds", command[0])
	}
	return r, nil
}

func parseStats(text string) map[string]string {
	stats := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			stats[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return stats
}
