package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// comparison holds one workload's results.
type comparison struct {
	name   string
	peer   result
	reused bool
	ours   []result // by variant
}

// compare alternates the programs, so that a change in the machine's speed falls on both.
func compare(s *settings, name string) (comparison, error) {
	c := comparison{name: name}
	workload := filepath.Join(s.workloads, name+".json")
	input := []string{"-f", workload, "--catalog", s.catalog}
	shelf, err := newStore(s.store, name, workload, s.catalog, s.limit)
	if err != nil {
		return c, err
	}
	stored, err := shelf.load()
	if err != nil {
		return c, err
	}
	peer := peerRuns{}
	if c.reused = stored != nil && stored.WallSeconds >= s.rerunUnder.Seconds(); c.reused {
		peer[stored.Workers] = []run{*stored}
	}
	ourRuns := make([][]run, len(s.variants))
	for range s.rounds {
		if !c.reused {
			if err := peer.runRound(s, name, input); err != nil {
				return c, err
			}
			if err := shelf.save(peer.best()); err != nil {
				return c, err
			}
		}
		for i, v := range s.variants {
			fmt.Fprintf(os.Stderr, "%s: Stowage, %s\n", name, v)
			r, err := measure(slices.Concat([]string{s.stowage, "plan"}, input,
				[]string{"-o", "json", "--effort", v.effort, "--policy", v.policy, "--stats"}))
			if err != nil {
				return c, err
			}
			ourRuns[i] = append(ourRuns[i], r)
		}
	}
	fmt.Fprintf(os.Stderr, "%s: checking\n", name)
	checker := append([]string{s.checker}, input...)
	if c.peer, err = judge(peer.best(), checker); err != nil {
		return c, err
	}
	for _, runs := range ourRuns {
		r, err := judge(median(runs), checker)
		if err != nil {
			return c, err
		}
		c.ours = append(c.ours, r)
	}
	return c, nil
}

func median(runs []run) run {
	return slices.SortedFunc(slices.Values(runs), bySolveTime)[(len(runs)-1)/2]
}

func bySolveTime(a, b run) int { return cmp.Compare(a.SolveSeconds, b.SolveSeconds) }

func (c comparison) faults(variants []variant) error {
	var found []error
	if c.peer.fault != "" {
		found = append(found, fmt.Errorf("%s: Karpenter's plan is invalid: %s", c.name, c.peer.fault))
	}
	for i, r := range c.ours {
		if r.fault != "" {
			found = append(found, fmt.Errorf("%s: Stowage's plan (%s) is invalid: %s", c.name, variants[i], r.fault))
		}
	}
	return errors.Join(found...)
}
