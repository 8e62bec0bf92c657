package main

import (
	"fmt"
	"strings"
	"time"
)

// tables gives Karpenter's figures, then Stowage's against them for each variant.
func tables(all []comparison, variants []variant) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Karpenter %s\n\n", all[0].peer.Version)
	header(&out, "Workload", "Pods placed", "Nodes", "Price/h", "Workers", "Solve s", "CPU s", "Peak MiB", "Load", "Notes")
	for _, c := range all {
		p := c.peer
		line(&out, c.name, placed(p), fmt.Sprint(p.nodes), fixed(p.price, 2), fmt.Sprint(p.Workers), threeDigits(p.SolveSeconds),
			threeDigits(p.CPUSeconds), mebibytes(p), fixed(p.MeanLoad, 1), notes(p, c.reused))
	}
	for i, v := range variants {
		fmt.Fprintf(&out, "\n### Stowage: %s\n\n", v)
		header(&out, "Workload", "Pods placed", "Ratio", "Price/h", "Ratio", "Solve s", "Speed-up", "Peak MiB", "Ratio", "Load", "Notes")
		for _, c := range all {
			r := c.ours[i]
			line(&out, c.name, placed(r), placedRatio(r, c.peer).text, fixed(r.price, 2), priceRatio(r, c.peer).text,
				threeDigits(r.SolveSeconds), speedRatio(r, c.peer).text, mebibytes(r), memoryRatio(r, c.peer).text,
				fixed(r.MeanLoad, 1), notes(r, false))
		}
	}
	out.WriteString("\nA ratio is Stowage's figure over Karpenter's; the speed-up is Karpenter's solve time over Stowage's.\n" +
		"Prices are compared only where both plans are valid and place as many pods.\n" +
		"Load is the machine's one-minute load average during the run.\n")
	return out.String()
}

func header(out *strings.Builder, names ...string) {
	line(out, names...)
	fmt.Fprintf(out, "|---|%s---|\n", strings.Repeat("--:|", len(names)-2))
}

func line(out *strings.Builder, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func placed(r result) string {
	if r.placed == r.pods {
		return fmt.Sprint(r.placed)
	}
	return fmt.Sprintf("%d of %d", r.placed, r.pods)
}

func mebibytes(r result) string { return fixed(float64(r.PeakBytes)/(1<<20), 0) }

func notes(r result, reused bool) string {
	var found []string
	if r.fault != "" {
		found = append(found, "**invalid plan**")
	}
	if r.TimedOut {
		found = append(found, "did not finish")
	}
	if reused {
		found = append(found, "stored run of "+r.Started.Format(time.DateOnly))
	}
	return strings.Join(found, "; ")
}
