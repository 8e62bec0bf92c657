package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The test binary has to serve as the launcher too.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == launchVerb {
		main()
		return
	}
	os.Exit(m.Run())
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

const (
	wholePlan   = `echo '{"nodes":[{"pods":["a","b"]}],"pricePerHour":8}'; echo 'solve_seconds: 2' >&2`
	stoppedPlan = `echo '{"nodes":[{"pods":["a"]}],"unschedulable":[{}],"pricePerHour":1}'
		printf 'solve_seconds: 600\ntimed_out: true\n' >&2; exit 3`
)

// rig makes shell scripts of the three programs. order tells which of the two solvers ran since it was last called.
func rig(t *testing.T, peer, checker string) (s *settings, order func() string) {
	dir := t.TempDir()
	for _, name := range []string{"w.json", "instance_types.csv", "offerings.csv", "order"} {
		write(t, filepath.Join(dir, name), "")
	}
	script := func(name, body string) string { return write(t, filepath.Join(dir, name), "#!/bin/sh\n"+body+"\n") }
	s = &settings{
		stowage: script("stowage", `printf S >>"${0%/*}/order"
			echo '{"nodes":[{"pods":["a"]},{"pods":["b"]}],"pricePerHour":6}'; echo 'solve_seconds: 0.01' >&2`),
		peer:      script("peer", `printf K >>"${0%/*}/order"; `+peer),
		checker:   script("checker", checker),
		workloads: dir, catalog: dir, store: filepath.Join(dir, "store"),
		variants: []variant{{"cheapest", "fast"}}, peerWorkers: []int{2}, rounds: 2, limit: time.Minute,
	}
	return s, func() string {
		text, _ := os.ReadFile(filepath.Join(dir, "order"))
		write(t, filepath.Join(dir, "order"), "")
		return string(text)
	}
}

func mustCompare(t *testing.T, s *settings) []comparison {
	t.Helper()
	c, err := compare(s, "w")
	if err != nil {
		t.Fatal(err)
	}
	return []comparison{c}
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestRatios(t *testing.T) {
	s, _ := rig(t, wholePlan, "true")
	expect(t, tables(mustCompare(t, s), s.variants), "| w | 2 | 1.000 | 6.00 | 0.750 | 0.0100 | 200× |")
}

func TestUnfinishedPeerGivesBoundsAndIsNotRepeated(t *testing.T) {
	s, order := rig(t, stoppedPlan, "true")
	all := mustCompare(t, s)
	expect(t, tables(all, s.variants), "1 of 2", "did not finish", "| 6.00 | n/a |", "> 60000×", "≤")
	if got := order(); got != "KSS" {
		t.Errorf("ran %s", got)
	}
	svg := chart(all, s.variants)
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "NaN") {
		t.Errorf("bad chart (%v):\n%s", err, svg)
	}
}

func TestPeerIsJudgedByItsFasterWorkerCount(t *testing.T) {
	s, order := rig(t, `for workers; do :; done; echo {}; echo "solve_seconds: $workers" >&2`, "true")
	s.peerWorkers = []int{2, 1}
	if peer, got := mustCompare(t, s)[0].peer, order(); peer.Workers != 1 || peer.SolveSeconds != 1 || got != "KKSKKS" {
		t.Errorf("ran %s and kept %d workers", got, peer.Workers)
	}
}

func TestInvalidPlanFails(t *testing.T) {
	s, _ := rig(t, wholePlan, "echo too little cpu; exit 1")
	all := mustCompare(t, s)
	expect(t, tables(all, s.variants), "invalid plan", "n/a")
	if all[0].faults(s.variants) == nil {
		t.Error("no fault")
	}
}

func TestFailureCarriesTheProgramsMessage(t *testing.T) {
	s, _ := rig(t, "echo no NodePool >&2; exit 1", "true")
	if _, err := compare(s, "w"); err == nil || !strings.Contains(err.Error(), "no NodePool") {
		t.Errorf("got %v", err)
	}
}

func TestStoredRunIsReusedOnlyUnderTheSameConditions(t *testing.T) {
	s, order := rig(t, wholePlan, "true")
	for _, step := range []struct {
		name, want string
		change     func()
	}{
		{"first", "KSKS", func() {}},
		{"again", "SS", func() {}},
		{"new input", "KSKS", func() { write(t, filepath.Join(s.catalog, "offerings.csv"), "x") }},
		{"new limit", "KSKS", func() { s.limit = time.Hour }},
		{"short run", "KSKS", func() { s.rerunUnder = time.Hour }},
	} {
		step.change()
		if price, got := mustCompare(t, s)[0].peer.price, order(); got != step.want || price != 8 {
			t.Errorf("%s: ran %s, not %s; price %v", step.name, got, step.want, price)
		}
	}
}

func TestPeakMemoryLeavesOutOurOwn(t *testing.T) {
	ballast := []byte(strings.Repeat("x", 128<<20))
	r, err := measure([]string{"sh", "-c", wholePlan})
	if err != nil || r.PeakBytes < 1<<16 || r.PeakBytes > int64(len(ballast)/2) {
		t.Errorf("peak %d, error %v", r.PeakBytes, err)
	}
}
