package main

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// workload shares the pods among Deployments of random sizes and shapes.
func workload(seed uint64, pods int) (objects []runtime.Object) {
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
		objects = append(objects, &appsv1.Deployment{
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
