package stowage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/runtime"

	"stowage.dev/stowage/internal/abi"
	"stowage.dev/stowage/stowagepb"
)

// Input is a cluster and its pending pods. Give Objects and Manifests, or else a Problem.
type Input struct {
	// Objects are types of k8s.io/api, lists of them, or anything else that states its kind, such as an Unstructured.
	// Kinds that do not bear on placement are skipped. Errors call Objects[0] "objects:1".
	Objects []runtime.Object
	// Manifests are texts in YAML or JSON. An object replaces one of the same name in an earlier text.
	Manifests [][]byte
	// Problem comes from [Read], or is written by hand.
	Problem *stowagepb.Problem

	// HomeRegion defaults to the first node's region, else that of the catalog's first offering.
	HomeRegion string
	// Cheapest seeks price alone, rather than guarding against brittle plans.
	Cheapest bool
	// Now defaults to the Problem's time, else the present.
	Now time.Time
}

func (in Input) message(ctx context.Context) (*stowagepb.Input, error) {
	message := &stowagepb.Input{Problem: in.Problem, HomeRegion: in.HomeRegion, Cheapest: in.Cheapest}
	if !in.Now.IsZero() {
		message.Now = proto.String(in.Now.UTC().Format(time.RFC3339Nano))
	}
	for _, text := range in.Manifests {
		message.Manifests = append(message.Manifests, &stowagepb.Manifest{Text: text})
	}
	var lines []byte
	for i, object := range in.Objects {
		err := ctx.Err()
		if err != nil {
			return nil, err
		}
		if lines, err = appendObject(lines, object); err != nil {
			return nil, abi.Invalid(fmt.Sprintf("objects:%d: %v", i+1, err))
		}
	}
	if lines != nil {
		message.Manifests = append(message.Manifests, &stowagepb.Manifest{Name: "objects", Text: lines})
	}
	return message, nil
}

// liveMessage gives each object a text of its own, so that the library can set a bad one aside.
func (in Input) liveMessage(ctx context.Context) (*stowagepb.Input, error) {
	objects := in.Objects
	in.Objects = nil
	message, err := in.message(ctx)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name := "objects" // and no position, which may differ from one snapshot to the next
		text, err := appendObject(nil, object)
		if errors.Is(err, errNilObject) {
			text = []byte(`{"nil":true}`) // skipped with a warning
		} else if err != nil {
			text, _ = json.Marshal(err.Error()) // reported as being no object
		} else if named, ok := object.(interface{ GetName() string }); ok {
			name = fmt.Sprintf("objects[%q]", named.GetName())
		}
		message.Manifests = append(message.Manifests, &stowagepb.Manifest{Name: name, Text: text})
	}
	return message, nil
}

var errNilObject = errors.New("is nil")

// appendObject adds one line of JSON. Clients and informers leave an object's kind empty and share the object among
// goroutines, so the kind is added to the text alone.
func appendObject(lines []byte, object runtime.Object) ([]byte, error) {
	value := reflect.Indirect(reflect.ValueOf(object))
	if !value.IsValid() {
		return nil, errNilObject
	}
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	stated := object.GetObjectKind().GroupVersionKind()
	apiVersion, builtIn := apiVersionOf(value.Type())
	if stated.Kind == "" && !builtIn {
		return nil, fmt.Errorf("%T is not of k8s.io/api, so it must state its apiVersion and kind", object)
	}
	if builtIn {
		lines = append(lines, '{')
		if stated.Kind == "" {
			lines = fmt.Appendf(lines, `"kind":%q,`, value.Type().Name())
		}
		if stated.GroupVersion().Empty() {
			lines = fmt.Appendf(lines, `"apiVersion":%q,`, apiVersion)
		}
		text = text[1:] // its metadata follows, if nothing else
	}
	return append(append(lines, text...), '\n'), nil
}

// apiVersionOf goes by the package's path. A scheme would know only the versions of k8s.io/api that were listed here,
// and would link them all into the caller's program.
func apiVersionOf(kind reflect.Type) (string, bool) {
	path, builtIn := strings.CutPrefix(kind.PkgPath(), "k8s.io/api/")
	group, version, _ := strings.Cut(path, "/")
	switch group {
	case "core":
		return version, builtIn
	case "apps", "autoscaling", "batch", "extensions", "policy":
		return path, builtIn
	default:
		return group + ".k8s.io/" + version, builtIn
	}
}
