package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	karpenter "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/daemonset"
)

// workload is an empty cluster and the pods that wait for it.
type workload struct {
	pools   []*karpenter.NodePool
	daemons []*corev1.Pod
	pods    []*corev1.Pod
}

func readWorkload(path string) (*workload, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	w := &workload{}
	for i, item := range list.Items {
		if err := w.add(item); err != nil {
			return nil, fmt.Errorf("%s: item %d: %w", path, i, err)
		}
	}
	if len(w.pools) == 0 {
		return nil, fmt.Errorf("%s: no NodePool", path)
	}
	return w, nil
}

// add refuses what it does not model: to skip it would give the two programs different problems.
func (w *workload) add(item []byte) error {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(item, &meta); err != nil {
		return err
	}
	switch kind := meta.APIVersion + " " + meta.Kind; kind {
	case "karpenter.sh/v1 NodePool":
		return decode(item, w.addPool)
	case "apps/v1 DaemonSet":
		return decode(item, w.addDaemonSet)
	case "apps/v1 Deployment":
		return decode(item, w.addDeployment)
	case "v1 Pod":
		return decode(item, w.addPod)
	default:
		return fmt.Errorf("%s is not supported", kind)
	}
}

func decode[T any](item []byte, use func(*T) error) error {
	object := new(T)
	if err := json.Unmarshal(item, object); err != nil {
		return err
	}
	return use(object)
}

func (w *workload) addPool(pool *karpenter.NodePool) error {
	if spec := &pool.Spec.Template.Spec; spec.NodeClassRef == nil {
		spec.NodeClassRef = &karpenter.NodeClassReference{Group: "stowage.dev", Kind: "NodeClass", Name: "default"}
	}
	w.pools = append(w.pools, pool)
	return nil
}

func (w *workload) addDaemonSet(set *appsv1.DaemonSet) error {
	w.daemons = append(w.daemons, daemonset.PodForDaemonSet(set))
	return nil
}

func (w *workload) addDeployment(deployment *appsv1.Deployment) error {
	replicas, template := 1, deployment.Spec.Template
	if deployment.Spec.Replicas != nil {
		replicas = int(*deployment.Spec.Replicas)
	}
	// Replicas share their template's maps and slices, which spares Karpenter memory that a real cluster would cost it.
	// They cannot where it writes to the spec, as it does for matchLabelKeys.
	written := slices.ContainsFunc(template.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return len(c.MatchLabelKeys) > 0
	})
	for i := range replicas {
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Namespace, pod.Name = deployment.Namespace, fmt.Sprintf("%s-%d", deployment.Name, i)
		if written {
			pod = pod.DeepCopy()
		}
		if err := w.addPod(pod); err != nil {
			return err
		}
	}
	return nil
}

func (w *workload) addPod(pod *corev1.Pod) error {
	if pod.Spec.NodeName != "" {
		return errors.New("running pods are not supported")
	}
	if pod.Namespace == "" {
		pod.Namespace = metav1.NamespaceDefault
	}
	// Karpenter orders pods of equal size by UID; these keep the input's order.
	pod.UID = types.UID(fmt.Sprintf("%09d", len(w.pods)))
	w.pods = append(w.pods, pod)
	return nil
}
