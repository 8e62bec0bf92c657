package main

import (
	"log"
	"math/rand/v2"
	"strconv"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/cel"
)

// deviceRows gives each device as its driver, whether it allows multiple allocations, and KIND:NAME=VALUE fields.
func deviceRows(seed uint64) [][]string {
	rows := [][]string{
		{"gpu.nvidia.com", "false", "string:type=gpu", "string:productName=NVIDIA A100-SXM4-40GB",
			"string:architecture=Ampere", "version:cudaComputeCapability=8.0.0", "version:driverVersion=570.86.15",
			"int:index=0", "string:resource.kubernetes.io/pcieRoot=pci0000:00", "capacity:memory=40Gi"},
		{"gpu.nvidia.com", "false", "string:type=mig", "string:productName=NVIDIA H100 80GB HBM3", "string:profile=1g.10gb",
			"version:cudaComputeCapability=9.0.0", "capacity:memory=9984Mi", "capacity:multiprocessors=16"},
		{"dra.net", "true", "string:ifName=eth1", "bool:rdma=true", "int:mtu=8896", "capacity:bandwidth=100G"},
		{"a.io", "false"},
	}
	random := rand.New(rand.NewPCG(seed, 0))
	values := []struct {
		kind, name string
		choices    []string
	}{
		{"string", "s", []string{"gpu", "A100", "a100", "", "ab", "é1", "12", "1Gi", "1.2.3"}},
		{"string", "t", []string{"gpu", "mig", "b", "a.io", "s", "\u212aſ", "a b-1"}},
		{"int", "i", []string{"0", "1", "2", "-1", "7"}},
		{"int", "n", []string{"1", "3", "12", "9223372036854775807", "-9223372036854775808"}},
		{"bool", "b", []string{"true", "false"}},
		{"version", "v", []string{"1.2.3", "1.2.3-rc.1", "1.10.0", "2.0.0+b7", "0.0.0"}},
		{"capacity", "m", []string{"1Gi", "1536Mi", "1G", "80Gi", "1Pi"}},
		{"capacity", "c", []string{"0", "1", "500m", "1k", "1024"}},
	}
	for index := range 8 {
		driver := []string{"a.io", "a.io", "a.io", "b"}[index%4]
		row := []string{driver, strconv.FormatBool(index%3 == 0)}
		for _, domain := range []string{"a.io", "b"} {
			for _, each := range values {
				if random.IntN(8) == 0 {
					continue
				}
				name := each.name
				if domain != driver || random.IntN(3) == 0 {
					name = domain + "/" + name
				}
				row = append(row, each.kind+":"+name+"="+pick(random, each.choices))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func deviceOf(fields []string) cel.Device {
	multiple := fields[1] == "true"
	device := cel.Device{
		Driver:                   fields[0],
		AllowMultipleAllocations: &multiple,
		Attributes:               map[resourceapi.QualifiedName]resourceapi.DeviceAttribute{},
		Capacity:                 map[resourceapi.QualifiedName]resourceapi.DeviceCapacity{},
	}
	for _, field := range fields[2:] {
		kind, rest, _ := strings.Cut(field, ":")
		key, value, _ := strings.Cut(rest, "=")
		name := resourceapi.QualifiedName(key)
		switch kind {
		case "string":
			device.Attributes[name] = resourceapi.DeviceAttribute{StringValue: &value}
		case "version":
			device.Attributes[name] = resourceapi.DeviceAttribute{VersionValue: &value}
		case "bool":
			truth := value == "true"
			device.Attributes[name] = resourceapi.DeviceAttribute{BoolValue: &truth}
		case "int":
			number, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				log.Fatal(err)
			}
			device.Attributes[name] = resourceapi.DeviceAttribute{IntValue: &number}
		default:
			device.Capacity[name] = resourceapi.DeviceCapacity{Value: resource.MustParse(value)}
		}
	}
	return device
}
