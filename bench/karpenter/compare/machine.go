package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"time"
)

// machine describes the hardware, for the foot of the tables.
func machine() string {
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo") // Linux only
	model := cmp.Or(parseStats(string(cpuinfo))["model name"], "an unnamed CPU")
	return fmt.Sprintf("Measured on %d cores of %s (%s/%s).\n", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH)
}

// watchLoad samples the load average until the function that it returns is called, which gives the mean.
func watchLoad() func() float64 {
	stop, mean := make(chan struct{}), make(chan float64)
	go func() {
		sum, samples := loadAverage(), 1.0
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				sum, samples = sum+loadAverage(), samples+1
			case <-stop:
				mean <- sum / samples
				return
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-mean
	}
}

// loadAverage is 0 where the system does not say.
func loadAverage() (load float64) {
	text, _ := os.ReadFile("/proc/loadavg")
	fmt.Sscan(string(text), &load)
	return load
}
