// Command peer runs Karpenter's scheduler on a workload and a catalog. It prints the plan in Stowage's JSON form on
// standard output, and figures as `name: value` lines on standard error.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// The exit codes are Stowage's, so that one runner serves both programs.
const (
	exitFailure  = 1
	exitUsage    = 2
	exitUnplaced = 3
)

type settings struct {
	workload, catalog, region string
	limit                     time.Duration
	workers                   int
}

func main() {
	var s settings
	flag.StringVar(&s.workload, "f", "", "the workload: a JSON List of Kubernetes objects")
	flag.StringVar(&s.catalog, "catalog", "", "the catalog folder")
	flag.StringVar(&s.region, "region", "", "the region (default: that of the catalog's first offering)")
	flag.DurationVar(&s.limit, "time-limit", 10*time.Minute, "when to stop the solve and keep what is placed")
	flag.IntVar(&s.workers, "workers", runtime.GOMAXPROCS(0), "the scheduler's parallelism")
	flag.Parse()
	if s.workload == "" || s.catalog == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(exitUsage)
	}
	p, err := run(s, os.Stderr)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(p)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peer:", err)
		os.Exit(exitFailure)
	}
	if len(p.Unschedulable) > 0 {
		os.Exit(exitUnplaced)
	}
}

func run(s settings, stats io.Writer) (*plan, error) {
	w, err := readWorkload(s.workload)
	if err != nil {
		return nil, err
	}
	c, err := readCatalog(s.catalog, s.region)
	if err != nil {
		return nil, err
	}
	solved, err := solve(w, c, s.limit, s.workers)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(stats, "version: %s\nworkers: %d\nsolve_seconds: %.6f\ntimed_out: %t\n",
		karpenterVersion(), s.workers, solved.elapsed.Seconds(), solved.timedOut)
	return newPlan(w.pods, solved, c.region)
}

func karpenterVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "sigs.k8s.io/karpenter" {
				return module.Version
			}
		}
	}
	return "unknown"
}
