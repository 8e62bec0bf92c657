package wire

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Forever stands for the library's infinite duration.
const Forever time.Duration = math.MaxInt64

// endOfTime stands for its infinite future, as the zero time does for its infinite past.
var endOfTime = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)

// money is stowage.Money, which some messages hold as dollars.
type money interface{ Dollars() float64 }

// Spell writes a duration for the library. Duration.String can write "µs", which that does not read.
func Spell(duration time.Duration) string {
	if duration == Forever {
		return "inf"
	}
	return strconv.FormatInt(duration.Nanoseconds(), 10) + "ns"
}

func encodeScalar(from reflect.Value, field protoreflect.FieldDescriptor) (protoreflect.Value, error) {
	switch value := from.Interface().(type) {
	case time.Duration:
		return protoreflect.ValueOfString(Spell(value)), nil
	case time.Time:
		if !value.Before(endOfTime) {
			return protoreflect.ValueOfString("infinite-future"), nil
		}
		return protoreflect.ValueOfString(value.UTC().Format(time.RFC3339Nano)), nil
	case resource.Quantity:
		return protoreflect.ValueOfString(value.String()), nil
	case money:
		if field.Kind() == protoreflect.DoubleKind {
			return protoreflect.ValueOfFloat64(value.Dollars()), nil
		}
	}
	switch field.Kind() {
	case protoreflect.EnumKind:
		return enumerator(from.String(), field.Enum().Values())
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(from.String()), nil
	case protoreflect.BytesKind:
		return protoreflect.ValueOfBytes(from.Convert(reflect.TypeFor[[]byte]()).Bytes()), nil
	case protoreflect.Int64Kind:
		return protoreflect.ValueOfInt64(from.Int()), nil
	case protoreflect.Int32Kind:
		if from.Int() != int64(int32(from.Int())) {
			return protoreflect.Value{}, fmt.Errorf("%d is out of range", from.Int())
		}
		return protoreflect.ValueOfInt32(int32(from.Int())), nil
	default:
		return protoreflect.ValueOf(from.Interface()), nil
	}
}

func enumerator(name string, values protoreflect.EnumValueDescriptors) (protoreflect.Value, error) {
	var names []string
	for i := range values.Len() {
		names = append(names, camelCase(values.Get(i).Name()))
		if names[i] == name {
			return protoreflect.ValueOfEnum(values.Get(i).Number()), nil
		}
	}
	return protoreflect.Value{}, fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
}

func camelCase(name protoreflect.Name) (result string) {
	for word := range strings.SplitSeq(string(name), "_") {
		result += word[:1] + strings.ToLower(word[1:])
	}
	return result
}

func decodeScalar(from protoreflect.Value, field protoreflect.FieldDescriptor, to reflect.Value) (err error) {
	switch target := to.Addr().Interface().(type) {
	case *time.Duration:
		if *target = Forever; from.String() != "inf" {
			*target, err = time.ParseDuration(from.String())
		}
		return err
	case *time.Time:
		if from.String() == "infinite-future" {
			*target = endOfTime
		} else if from.String() != "infinite-past" {
			*target, err = time.Parse(time.RFC3339Nano, from.String())
		}
		return err
	case *resource.Quantity:
		*target, err = resource.ParseQuantity(from.String())
		return err
	case money:
		if field.Kind() == protoreflect.DoubleKind {
			to.SetInt(int64(math.Round(from.Float() * 1e9)))
			return nil
		}
	}
	if field.Enum() == nil {
		to.Set(reflect.ValueOf(from.Interface()).Convert(to.Type()))
	} else if value := field.Enum().Values().ByNumber(from.Enum()); value != nil {
		to.SetString(camelCase(value.Name()))
	} else {
		to.SetString(strconv.Itoa(int(from.Enum()))) // from a newer library
	}
	return nil
}
