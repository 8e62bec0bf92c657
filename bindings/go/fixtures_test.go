package stowage_test

import (
	"testing"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"stowage.dev/stowage"
	"stowage.dev/stowage/stowagepb"
)

// Two types of 4 cores: "box" at $0.10 an hour, and "crate" at $0.30.
func inventory() *stowagepb.Inventory {
	inventory := new(stowagepb.Inventory)
	for i, name := range []string{"box", "crate"} {
		inventory.InstanceTypes = append(inventory.InstanceTypes, &stowagepb.InstanceType{
			Name:     name,
			Capacity: map[string]string{"cpu": "4", "memory": "16Gi", "pods": "20"},
			Labels:   map[string]string{corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux"},
		})
		inventory.Offerings = append(inventory.Offerings, &stowagepb.Offering{
			Id: name, InstanceType: name, Region: "r", Zone: "z", NanosPerHour: int64(1+2*i) * 1e8,
		})
	}
	return inventory
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func catalog() *stowage.Catalog { return must(stowage.NewCatalog(inventory())) }

func podSpec(cpu string) corev1.PodSpec {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Resources: corev1.ResourceRequirements{Requests: requests}}}}
}

func pod(name, cpu, node string) *corev1.Pod {
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", Controller: proto.Bool(true)}
	made := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "web"}, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       podSpec(cpu),
	}
	made.Spec.NodeName = node
	return made
}

func node(name, instanceType string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			"karpenter.sh/nodepool": "default", "karpenter.sh/capacity-type": "on-demand",
			corev1.LabelInstanceTypeStable: instanceType, corev1.LabelTopologyRegion: "r", corev1.LabelTopologyZone: "z",
			corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux",
		}},
		Status: corev1.NodeStatus{Capacity: corev1.ResourceList{
			"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("20"),
		}},
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}
