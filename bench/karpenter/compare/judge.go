package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// result is a run whose plan has been read and checked.
type result struct {
	run
	price               float64
	nodes, placed, pods int
	fault               string // empty for a valid plan
}

func judge(r run, checker []string) (result, error) {
	type nodes []struct{ Pods []string }
	var plan struct {
		Nodes, ExistingNodes nodes
		Unschedulable        []struct{}
		PricePerHour         float64
	}
	if err := json.Unmarshal(r.plan, &plan); err != nil {
		return result{}, fmt.Errorf("reading a plan: %w", err)
	}
	judged := result{run: r, price: plan.PricePerHour, nodes: len(plan.Nodes)}
	for _, node := range append(plan.Nodes, plan.ExistingNodes...) {
		judged.placed += len(node.Pods)
	}
	judged.pods = judged.placed + len(plan.Unschedulable)
	var err error
	judged.fault, err = check(r.plan, checker)
	return judged, err
}

// check returns what the checker said against the plan, if anything.
func check(plan []byte, checker []string) (string, error) {
	file, err := os.CreateTemp("", "plan-*.json")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(plan)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	command := exec.Command(checker[0], checker[1:]...)
	command.Args = append(command.Args, file.Name())
	output, err := command.CombinedOutput()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return strings.TrimSpace(exit.Error() + "\n" + string(output)), nil
	}
	return "", err
}
