package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stowage.dev/stowage"
	"stowage.dev/stowage/cloud"
)

var inventory = cloud.Inventory{
	InstanceTypes: []cloud.InstanceType{model("small", "4", "16Gi"), model("large", "16", "64Gi")},
	Offerings: []cloud.Offering{
		{InstanceType: "small", Region: "basement", Zone: "rack-1", PricePerHour: 10 * stowage.Cent},
		{InstanceType: "large", Region: "basement", Zone: "rack-1", PricePerHour: 30 * stowage.Cent},
	},
}

func model(name, cpu, memory string) cloud.InstanceType {
	return cloud.InstanceType{
		Name: name, Provider: "rack",
		Labels:   map[string]string{corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux"},
		Capacity: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory), "pods": resource.MustParse("110")},
	}
}

// A rack is a cloud.Provider. Each cluster's machines are in a file, as their keys must outlast the process.
type rack struct {
	cloud.Defaults
	folder, cluster string
	boot            func(context.Context, *corev1.Node) error // may be repeated
	mutex           sync.Mutex
}

func (r *rack) ListOfferings(context.Context, cloud.ListRequest) (cloud.Inventory, error) {
	return inventory, nil
}

func (r *rack) Launch(ctx context.Context, request cloud.LaunchRequest) (result cloud.LaunchResult, _ error) {
	if request.IdempotencyKey == "" || len(request.Offerings) == 0 {
		return result, stowage.ErrInvalid
	}
	// This rack never runs out. One that does tries the other offerings, and then fails with stowage.ErrExhausted.
	offering := request.Offerings[0]
	result.Machine = request.MachineFor(offering)
	result.Machine.ID, result.Machine.State = "rack://"+r.cluster+"/"+request.IdempotencyKey, cloud.Running
	err := r.edit(func(machines []cloud.Machine) ([]cloud.Machine, error) {
		if at := slices.IndexFunc(machines, hasID(result.Machine.ID)); at >= 0 {
			result.Machine = machines[at] // the request is a repeat
			return machines, nil
		}
		return append(machines, result.Machine), nil
	})
	if err != nil {
		return result, err
	}
	kind := slices.IndexFunc(inventory.InstanceTypes, func(each cloud.InstanceType) bool { return each.Name == offering.InstanceType })
	labels := request.LabelsFor(offering, inventory.InstanceTypes)
	labels[corev1.LabelHostname] = request.Name
	return result, r.boot(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: request.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: result.Machine.ID, Taints: request.Taints},
		Status: corev1.NodeStatus{
			Capacity:   inventory.InstanceTypes[kind].Capacity,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	})
}

func (r *rack) Terminate(_ context.Context, id string) error {
	return r.edit(func(machines []cloud.Machine) ([]cloud.Machine, error) {
		if !slices.ContainsFunc(machines, hasID(id)) {
			return nil, stowage.ErrNotFound
		}
		return slices.DeleteFunc(machines, hasID(id)), nil
	})
}

func (r *rack) GetMachine(_ context.Context, id string) (cloud.Machine, error) {
	machines, err := r.read()
	if err != nil {
		return cloud.Machine{}, err
	}
	if at := slices.IndexFunc(machines, hasID(id)); at >= 0 {
		return machines[at], nil
	}
	return cloud.Machine{}, stowage.ErrNotFound
}

func (r *rack) ListMachines(context.Context, cloud.ListRequest) (cloud.MachineList, error) {
	machines, err := r.read()
	return cloud.MachineList{Machines: machines}, err
}

func hasID(id string) func(cloud.Machine) bool {
	return func(machine cloud.Machine) bool { return machine.ID == id }
}

func (r *rack) file() string { return filepath.Join(r.folder, r.cluster+".json") }

func (r *rack) read() (machines []cloud.Machine, err error) {
	text, err := os.ReadFile(r.file())
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(r.folder) // a folder that is missing says nothing of the machines
	} else if err == nil {
		err = json.Unmarshal(text, &machines)
	}
	return machines, err
}

// edit replaces the file whole, so that neither a reader nor a crash sees half of it.
func (r *rack) edit(change func([]cloud.Machine) ([]cloud.Machine, error)) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	machines, err := r.read()
	if err != nil {
		return err
	}
	if machines, err = change(machines); err != nil {
		return err
	}
	text, _ := json.Marshal(machines) // cannot fail on these types
	if err := os.WriteFile(r.file()+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(r.file()+".new", r.file())
}
