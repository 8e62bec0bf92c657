package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// catalog is one region of a catalog folder, as a Karpenter controller serves one region.
type catalog struct {
	region string
	shapes []*shape
}

type shape struct {
	name                  string
	labels                map[string]string // an empty value means that the type lacks the label
	capacity, allocatable corev1.ResourceList
	offers                []offer
}

type offer struct {
	zone, capacityType string
	price              float64
}

type row map[string]string

func readCatalog(folder, region string) (*catalog, error) {
	c, byName := &catalog{region: region}, map[string]*shape{}
	err := eachRow(filepath.Join(folder, "instance_types.csv"), func(r row) error {
		s, err := newShape(r)
		c.shapes, byName[r["name"]] = append(c.shapes, s), s
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, eachRow(filepath.Join(folder, "offerings.csv"), func(r row) error {
		if c.region == "" {
			c.region = r["region"]
		}
		if r["region"] != c.region {
			return nil
		}
		s := byName[r["instance_type"]]
		if s == nil {
			return fmt.Errorf("unknown instance type %q", r["instance_type"])
		}
		return s.addOffer(r)
	})
}

func newShape(r row) (*shape, error) {
	s := &shape{
		name:        r["name"],
		labels:      map[string]string{corev1.LabelInstanceTypeStable: r["name"], "stowage.dev/provider": r["provider"]},
		capacity:    corev1.ResourceList{},
		allocatable: corev1.ResourceList{},
	}
	lists := map[string]corev1.ResourceList{"capacity": s.capacity, "allocatable": s.allocatable}
	for column, cell := range r {
		prefix, key, _ := strings.Cut(column, ":")
		if prefix == "label" {
			s.labels[key] = cell
		} else if list := lists[prefix]; list != nil && cell != "" {
			quantity, err := resource.ParseQuantity(cell)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", column, err)
			}
			list[corev1.ResourceName(key)] = quantity
		}
	}
	return s, nil
}

func (s *shape) addOffer(r row) error {
	for column, cell := range r {
		if cell != "" && (column == "available" || strings.Contains(column, ":")) {
			return fmt.Errorf("the column %s is not supported", column)
		}
	}
	price, err := strconv.ParseFloat(r["price_per_hour"], 64)
	if err != nil {
		return err
	}
	s.offers = append(s.offers, offer{r["zone"], r["capacity_type"], price})
	return nil
}

// eachRow streams the file, so that other regions' rows add nothing to Karpenter's peak memory.
func eachRow(path string, visit func(row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, r := csv.NewReader(file), row{}
	header, err := reader.Read()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for {
		cells, err := reader.Read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for i, column := range header {
			r[column] = cells[i]
		}
		if err := visit(r); err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
}
