package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
)

// peerRuns holds Karpenter's runs on one workload by worker count. More workers help it on some workloads and slow it
// on others, so it is tried with each count and judged by the best.
type peerRuns map[int][]run

func (p peerRuns) runRound(s *settings, name string, input []string) error {
	for _, workers := range s.peerWorkers {
		if len(p) > 0 && p.best().TimedOut {
			return nil // runs that reach the limit are too dear to repeat
		}
		fmt.Fprintf(os.Stderr, "%s: Karpenter, workers: %d\n", name, workers)
		r, err := measure(slices.Concat([]string{s.peer}, input,
			[]string{"--time-limit", s.limit.String(), "--workers", strconv.Itoa(workers)}))
		if err != nil {
			return err
		}
		r.Workers = workers
		p[workers] = append(p[workers], r)
	}
	return nil
}

func (p peerRuns) best() run {
	var medians []run
	for _, runs := range p {
		medians = append(medians, median(runs))
	}
	return slices.MinFunc(medians, bySolveTime)
}
