package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"stowage.dev/stowage"
)

type workload struct {
	deployments []appsv1.Deployment
	input       stowage.Input // the same, read once so that no timing includes that
}

func newWorkload(ctx context.Context, seed uint64, pods int) (workload, error) {
	list := &appsv1.DeploymentList{Items: randomDeployments(seed, pods)}
	// Cheapest holds every contender to the hard rules alone.
	reading, err := stowage.Read(ctx, nil, stowage.Input{Objects: []runtime.Object{list}, Cheapest: true})
	return workload{list.Items, stowage.Input{Problem: reading.GetProblem()}}, err
}

// randomDeployments shares the pods among Deployments of random sizes and shapes.
func randomDeployments(seed uint64, pods int) (objects []appsv1.Deployment) {
	random := rand.New(rand.NewPCG(seed, 0))
	for pods > 0 {
		replicas := int32(min(pods, 1+random.IntN(40)))
		pods -= int(replicas)
		requests := corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(100*(1+random.Int64N(20)), resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity((1+random.Int64N(16))<<28, resource.BinarySI),
		}
		name := fmt.Sprint("app", len(objects))
		labels := map[string]string{"app": name}
		objects = append(objects, appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: appsv1.DeploymentSpec{
				Replicas: &replicas,
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec: corev1.PodSpec{Containers: []corev1.Container{
						{Name: "app", Resources: corev1.ResourceRequirements{Requests: requests}},
					}},
				},
			},
		})
	}
	return objects
}
