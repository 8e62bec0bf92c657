package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	instanceTypesCSV = `name,provider,capacity:cpu,capacity:pods,allocatable:cpu,label:example.com/disk
small,test,2,10,1900m,
large,test,4,10,3900m,ssd
`
	offeringsCSV = `instance_type,region,zone,capacity_type,price_per_hour
small,east,east-a,on-demand,1
small,east,east-b,on-demand,1.5
small,east,east-a,spot,0.1
small,west,west-a,on-demand,0.2
large,east,east-a,on-demand,4
`
	pool = `{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"p"},"spec":{"template":{"spec":{
		"requirements":[{"key":"karpenter.sh/capacity-type","operator":"In","values":["on-demand"]}]}}}}`
)

func object(kind, cpu, selector string) string {
	return `{"apiVersion":"apps/v1","kind":"` + kind + `","metadata":{"name":"web"},"spec":{"template":{"spec":{
		"nodeSelector":{` + selector + `},"containers":[{"resources":{"requests":{"cpu":"` + cpu + `"}}}]}}}}`
}

func planFor(t *testing.T, limit time.Duration, items ...string) (*plan, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"instance_types.csv": instanceTypesCSV,
		"offerings.csv":      offeringsCSV,
		"w.json":             `{"items":[` + strings.Join(append(items, pool), ",") + `]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return run(settings{workload: filepath.Join(dir, "w.json"), catalog: dir, limit: limit, workers: 1}, io.Discard)
}

func TestNodeIsPricedAtTheCheapestOfferingThatItAllows(t *testing.T) {
	for name, c := range map[string]struct {
		price float64
		items []string
	}{
		"pool and region": {1, []string{object("Deployment", "1900m", "")}},
		"zone":            {1.5, []string{object("Deployment", "1", `"topology.kubernetes.io/zone":"east-b"`)}},
		"label":           {4, []string{object("Deployment", "1", `"example.com/disk":"ssd"`)}},
		"allocatable":     {4, []string{object("Deployment", "2", "")}},
		"daemon":          {4, []string{object("Deployment", "1", ""), object("DaemonSet", "1", "")}},
	} {
		p, err := planFor(t, time.Minute, c.items...)
		if err != nil || p.PricePerHour != c.price || p.Nodes[0].Pods[0] != "default/web-0" {
			t.Errorf("%s: %+v, %v", name, p, err)
		}
	}
}

func TestPodsLeftOutAreListed(t *testing.T) {
	for reason, limit := range map[string]time.Duration{"NOT_FOUND": time.Minute, "NOT_ATTEMPTED": 0} {
		p, err := planFor(t, limit, object("Deployment", "64", ""))
		if err != nil || len(p.Unschedulable) != 1 || p.Unschedulable[0].Reason != reason {
			t.Errorf("%s: %+v, %v", reason, p, err)
		}
	}
}

func TestUnmodelledKindIsRefused(t *testing.T) {
	if _, err := planFor(t, time.Minute, object("StatefulSet", "1", "")); err == nil {
		t.Error("no error")
	}
}
