// Oracle prints what Kubernetes' own evaluator makes of seeded selectors. ../README.md describes the output.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"k8s.io/dynamic-resource-allocation/cel"
)

var escaper = strings.NewReplacer("#", "#23", "\t", "#09", "\n", "#0a", "\r", "#0d")

func verdictsOf(program cel.CompilationResult, devices []cel.Device) string {
	var verdicts strings.Builder
	for _, device := range devices {
		switch matches, _, err := program.DeviceMatches(context.Background(), device); {
		case err != nil:
			verdicts.WriteByte('E')
		case matches:
			verdicts.WriteByte('T')
		default:
			verdicts.WriteByte('F')
		}
	}
	return verdicts.String()
}

// judge gives no verdicts if they depend on the order of a Go map.
func judge(selector string, devices []cel.Device) (verdicts string, stable bool) {
	compiler := cel.GetCompiler(cel.Features{EnableConsumableCapacity: true})
	program := compiler.CompileCELExpression(selector, cel.Options{DisableCostEstimation: true})
	if program.Error != nil {
		return "C", true
	}
	verdicts = verdictsOf(program, devices)
	// Only a panic, which `in` can cause, ends a loop in a way that a later member cannot undo.
	if strings.Contains(selector, " in ") && (strings.Contains(selector, ".all(") || strings.Contains(selector, ".exists(")) {
		for range 100 {
			if verdictsOf(program, devices) != verdicts {
				return "", false
			}
		}
	}
	return verdicts, true
}

func main() {
	first := flag.Uint64("first", 0, "the first seed")
	count := flag.Uint64("count", 2200, "how many selectors to generate")
	longest := flag.Int("longest", 200, "the most bytes in a generated selector")
	flag.Parse()

	out := bufio.NewWriter(os.Stdout)
	var devices []cel.Device
	for _, fields := range deviceRows(*first) {
		fmt.Fprintf(out, "device\t%s\n", strings.Join(fields, "\t"))
		devices = append(devices, deviceOf(fields))
	}
	record := func(origin, selector string) {
		if verdicts, stable := judge(selector, devices); stable {
			fmt.Fprintf(out, "%s\t%s\t%s\n", origin, verdicts, escaper.Replace(selector))
		}
	}
	for _, selector := range typical {
		record("typical", selector)
	}
	for _, selector := range corners {
		record("corner", selector)
	}
	seen := map[string]bool{}
	for seed := *first; uint64(len(seen)) < *count; seed++ {
		if selector := generate(seed); len(selector) <= *longest && !seen[selector] {
			seen[selector] = true
			record("seeded", selector)
		}
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
