// A benchmark harness. It runs each contender on seeded workloads, has the verifier judge every plan, and prints one
// line of CSV for each.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"stowage.dev/stowage"
	"stowage.dev/stowage/plan"
)

// Add your own algorithm to these.
type contender struct {
	name string
	plan func(context.Context, workload) (plan.Plan, error)
}

func main() {
	pods := flag.Int("pods", 1000, "pods in each workload")
	seeds := flag.Int("seeds", 3, "how many workloads")
	folder := flag.String("catalog", "", "a catalog folder (default: the built-in estimate of AWS)")
	baseline := flag.String("baseline", "m5.2xlarge", "the one instance type that first fit buys")
	flag.Parse()
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, *pods, *seeds, *folder, *baseline); err != nil {
		log.Fatal(err)
	}
}

func loadCatalog(folder string) (*stowage.Catalog, error) {
	if folder == "" {
		return stowage.BuiltInCatalog("aws")
	}
	return stowage.ReadCatalog(folder)
}

func run(ctx context.Context, pods, seeds int, folder, baseline string) error {
	// Indexing is slow, so it is done once and outside the timings.
	catalog, err := loadCatalog(folder)
	if err != nil {
		return err
	}
	fit, err := newFirstFit(catalog, baseline)
	if err != nil {
		return err
	}
	contenders := []contender{{"FIRST_FIT", fit.plan}}
	for _, effort := range []stowage.Effort{stowage.Fast, stowage.Balanced} {
		contenders = append(contenders, contender{effort.String(), func(ctx context.Context, work workload) (plan.Plan, error) {
			return plan.Solve(ctx, catalog, work.input, stowage.SolveOptions{Effort: effort})
		}})
	}

	fmt.Println("seed,contender,nodes,left_out,price_per_hour,lower_bound,milliseconds")
	for seed := range seeds {
		work, err := newWorkload(ctx, uint64(seed), pods)
		if err != nil {
			return err
		}
		for _, each := range contenders {
			if err := measure(ctx, catalog, work, seed, each); err != nil {
				return fmt.Errorf("seed %d, %s: %w", seed, each.name, err)
			}
		}
	}
	return nil
}

func measure(ctx context.Context, catalog *stowage.Catalog, work workload, seed int, each contender) error {
	start := time.Now()
	result, err := each.plan(ctx, work)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)
	violations, err := plan.Verify(ctx, catalog, work.input, result)
	if err != nil {
		return err
	}
	if len(violations) > 0 {
		return fmt.Errorf("the plan is invalid: %s", violations[0].Message)
	}
	fmt.Printf("%d,%s,%d,%d,%.4f,%.4f,%.1f\n", seed, each.name, len(result.Nodes), len(result.Unschedulable),
		result.PricePerHour.Dollars(), result.LowerBoundPerHour.Dollars(), 1000*elapsed.Seconds())
	return nil
}
