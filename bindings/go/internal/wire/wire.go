// Package wire copies between the everyday structs and the protobuf messages that cross the C ABI.
//
// A struct's field stands for the message's field of the same name, or of the name in its tag `wire`. One that is zero
// is left out, and so takes the library's default. A string "NoSchedule" stands for the enumerator NO_SCHEDULE.
package wire

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Encode fills message from a struct, and returns it.
func Encode[M proto.Message](from any, message M) (M, error) {
	return message, encodeStruct(reflect.Indirect(reflect.ValueOf(from)), message.ProtoReflect())
}

// Decode makes a struct from a message.
func Decode[T any](message proto.Message) (T, error) {
	var result T
	err := decodeStruct(message.ProtoReflect(), reflect.ValueOf(&result).Elem())
	return result, err
}

// A Pair is a field of a struct with its field in a message.
type Pair struct {
	reflect.StructField
	Wire protoreflect.FieldDescriptor
}

var knownPairs sync.Map

// Pairs lists the fields that a struct and a message share.
func Pairs(kind reflect.Type, message protoreflect.MessageDescriptor) []Pair {
	key := [2]any{kind, message}
	if pairs, known := knownPairs.Load(key); known {
		return pairs.([]Pair)
	}
	var pairs []Pair
	for _, field := range reflect.VisibleFields(kind) {
		for i := range message.Fields().Len() {
			if each := message.Fields().Get(i); alike(cmp.Or(field.Tag.Get("wire"), field.Name), string(each.Name())) {
				pairs = append(pairs, Pair{field, each})
			}
		}
	}
	knownPairs.Store(key, pairs)
	return pairs
}

func alike(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

func encodeStruct(from reflect.Value, to protoreflect.Message) error {
	for _, pair := range Pairs(from.Type(), to.Descriptor()) {
		if value := from.FieldByIndex(pair.Index); !value.IsZero() {
			if err := encodeField(reflect.Indirect(value), to, pair.Wire); err != nil {
				return fmt.Errorf("%s: %w", pair.Name, err)
			}
		}
	}
	return nil
}

func encodeField(from reflect.Value, to protoreflect.Message, field protoreflect.FieldDescriptor) error {
	switch {
	case field.IsMap():
		entries := to.Mutable(field).Map()
		for key, each := range from.Seq2() {
			value, err := encodeValue(each, field.MapValue(), entries.NewValue())
			if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			entries.Set(protoreflect.ValueOfString(key.String()).MapKey(), value)
		}
	case field.IsList():
		list := to.Mutable(field).List()
		for i := range from.Len() {
			value, err := encodeValue(from.Index(i), field, list.NewElement())
			if err != nil {
				return fmt.Errorf("item %d: %w", i, err)
			}
			list.Append(value)
		}
	default:
		value, err := encodeValue(from, field, to.NewField(field))
		if err != nil {
			return err
		}
		to.Set(field, value)
	}
	return nil
}

func encodeValue(from reflect.Value, field protoreflect.FieldDescriptor, blank protoreflect.Value) (protoreflect.Value, error) {
	if field.Message() != nil {
		return blank, encodeStruct(from, blank.Message())
	}
	return encodeScalar(from, field)
}

func decodeStruct(from protoreflect.Message, to reflect.Value) error {
	for _, pair := range Pairs(to.Type(), from.Descriptor()) {
		// An enumeration's first value is not sent, but has a name all the same.
		named := pair.Wire.Enum() != nil && !pair.Wire.HasPresence() && !pair.Wire.IsList()
		if !named && !from.Has(pair.Wire) {
			continue
		}
		if err := decodeField(from.Get(pair.Wire), pair.Wire, to.FieldByIndex(pair.Index)); err != nil {
			return fmt.Errorf("%s: %w", pair.Name, err)
		}
	}
	return nil
}

func decodeField(from protoreflect.Value, field protoreflect.FieldDescriptor, to reflect.Value) (err error) {
	switch {
	case field.IsMap():
		to.Set(reflect.MakeMap(to.Type()))
		from.Map().Range(func(key protoreflect.MapKey, each protoreflect.Value) bool {
			value := reflect.New(to.Type().Elem()).Elem()
			err = decodeValue(each, field.MapValue(), value)
			to.SetMapIndex(reflect.ValueOf(key.String()).Convert(to.Type().Key()), value)
			return err == nil
		})
	case field.IsList():
		list := from.List()
		to.Set(reflect.MakeSlice(to.Type(), list.Len(), list.Len()))
		for i := 0; i < list.Len() && err == nil; i++ {
			err = decodeValue(list.Get(i), field, to.Index(i))
		}
	default:
		err = decodeValue(from, field, to)
	}
	return err
}

func decodeValue(from protoreflect.Value, field protoreflect.FieldDescriptor, to reflect.Value) error {
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	if field.Message() != nil {
		return decodeStruct(from.Message(), to)
	}
	return decodeScalar(from, field, to)
}
