package main

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"stowage.dev/stowage/cloud"
	"stowage.dev/stowage/cloudtest"
)

func TestConformance(t *testing.T) {
	folder := t.TempDir()
	err := cloudtest.Check(cloudtest.Rig{MaxWaits: 1, NewProvider: func(cluster string) (cloud.Provider, error) {
		return &rack{folder: folder, cluster: cluster, boot: func(context.Context, *corev1.Node) error { return nil }}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestANodeBootsWithTheRequestsLabelsAndTaints(t *testing.T) {
	var node *corev1.Node
	provider := &rack{folder: t.TempDir(), boot: func(_ context.Context, booted *corev1.Node) error { node = booted; return nil }}
	request := cloud.LaunchRequest{
		IdempotencyKey: "1", Offerings: inventory.Offerings, Labels: map[string]string{"team": "red"},
		Taints: []corev1.Taint{{Key: "dedicated", Value: "red", Effect: corev1.TaintEffectNoSchedule}},
	}
	if _, err := provider.Launch(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(node.Spec.Taints, request.Taints) || node.Labels["team"] != "red" || node.Labels[corev1.LabelTopologyZone] != "rack-1" {
		t.Errorf("the node has the taints %v and the labels %v", node.Spec.Taints, node.Labels)
	}
}
