package stowage

import (
	"errors"
	"os"
	"os/exec"
	"reflect"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

func TestGeneratedCodeIsCurrent(t *testing.T) {
	output := t.TempDir() + "/schemas.pb"
	err := exec.Command("protoc", "-I", "../../core/proto", "--include_imports", "-o", output, "stowage/v1/controller.proto").Run()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("this needs protoc")
	}
	encoded, unread := os.ReadFile(output)
	var files descriptorpb.FileDescriptorSet
	if err := errors.Join(err, unread, proto.Unmarshal(encoded, &files)); err != nil {
		t.Fatal(err)
	}
	for _, file := range files.File {
		generated, err := protoregistry.GlobalFiles.FindFileByPath(file.GetName())
		if err != nil || !proto.Equal(protodesc.ToFileDescriptorProto(generated), file) {
			t.Errorf("%s has changed, so run generate.sh", file.GetName())
		}
	}
}

func setAll(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			setAll(value.Field(i))
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.SetInt(1)
	}
}

func checkAllSet(t *testing.T, message protoreflect.Message) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); !message.Has(field) {
			t.Errorf("no option sets %s", field.FullName())
		} else if field.Message() != nil && !field.IsList() {
			checkAllSet(t, message.Get(field).Message())
		}
	}
}

func TestEveryOptionOfTheLibraryCanBeSet(t *testing.T) {
	var options ProvisionOptions
	setAll(reflect.ValueOf(&options).Elem())
	checkAllSet(t, options.Message().ProtoReflect())
}
