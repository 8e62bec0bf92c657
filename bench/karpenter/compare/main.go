// Command compare runs Stowage and Karpenter's scheduler turn about, checks their plans, prints a Markdown table and
// draws a chart.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

type settings struct {
	stowage, peer, checker           string
	workloads, catalog, store, chart string
	variants                         []variant
	peerWorkers                      []int
	rounds                           int
	limit, rerunUnder                time.Duration
}

// variant is one way of running Stowage.
type variant struct{ policy, effort string }

func (v variant) String() string { return v.policy + ", " + v.effort }

func main() {
	var err error
	if len(os.Args) > 2 && os.Args[1] == launchVerb {
		err = launch(os.Args[2:])
	} else {
		err = compareAll(parseFlags(), flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func parseFlags() *settings {
	s := &settings{peerWorkers: slices.Compact([]int{1, runtime.NumCPU()})}
	flag.StringVar(&s.stowage, "stowage", "", "the stowage program (required)")
	flag.StringVar(&s.peer, "peer", "", "the program built from ./peer (required)")
	flag.StringVar(&s.checker, "checker", "", "a program run as CHECKER -f WORKLOAD --catalog DIR PLAN that exits 0 on a valid plan (required)")
	flag.StringVar(&s.workloads, "workloads", "", "a folder of NAME.json workloads (required)")
	flag.StringVar(&s.catalog, "catalog", "", "the catalog folder (required)")
	flag.StringVar(&s.chart, "chart", "", "where to write the SVG chart")
	flag.StringVar(&s.store, "store", "", "a folder in which to keep Karpenter's results, and from which to reuse them")
	flag.DurationVar(&s.rerunUnder, "rerun-under", 0, "measure afresh the stored runs that took less than this")
	flag.DurationVar(&s.limit, "time-limit", 10*time.Minute, "Karpenter's time for a workload")
	flag.IntVar(&s.rounds, "rounds", 1, "runs of each program; that with the median solve time is reported")
	policies := flag.String("policies", "resilient,cheapest", "Stowage's policies")
	efforts := flag.String("efforts", "fast,balanced", "Stowage's efforts")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: compare FLAGS [WORKLOAD_NAME...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if slices.Contains([]string{s.stowage, s.peer, s.checker, s.workloads, s.catalog}, "") || s.rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	for policy := range strings.SplitSeq(*policies, ",") {
		for effort := range strings.SplitSeq(*efforts, ",") {
			s.variants = append(s.variants, variant{policy, effort})
		}
	}
	return s
}

func compareAll(s *settings, names []string) error {
	names, err := workloadNames(s.workloads, names)
	if err != nil {
		return err
	}
	var all []comparison
	var failures []error // one failure must not lose the other workloads' results
	for _, name := range names {
		c, err := compare(s, name)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		all, failures = append(all, c), append(failures, c.faults(s.variants))
	}
	if len(all) > 0 {
		slices.SortStableFunc(all, func(a, b comparison) int { return a.peer.pods - b.peer.pods })
		fmt.Printf("%s%s", tables(all, s.variants), machine())
		if s.chart != "" {
			failures = append(failures, os.WriteFile(s.chart, []byte(chart(all, s.variants)), 0o644))
		}
	}
	return errors.Join(failures...)
}

func workloadNames(folder string, wanted []string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no workload %s", filepath.Join(folder, name+".json"))
		}
	}
	if len(wanted) > 0 {
		return wanted, nil
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no workloads in %s", folder)
	}
	return names, nil
}
