package exportstate

import (
	"fmt"
	"reflect"
	"slices"
)

// appendReflected appends a dump of v, unexported fields and the targets of pointers included. Zero fields are
// omitted. The dump is part of both versions of the stored format.
func appendReflected(out []byte, v reflect.Value, depth int) []byte {
	const maxDepth = 1000 // ends a cycle, and is far above the nesting limit of filters
	if depth > maxDepth {
		return out
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		out = fmt.Appendln(out, v.IsNil())
		if v.IsNil() {
			return out
		}
		out = fmt.Appendln(out, v.Elem().Type())
		return appendReflected(out, v.Elem(), depth+1)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				out = fmt.Appendln(out, field.Name)
				out = appendReflected(out, value, depth+1)
			}
		}
		return fmt.Appendln(out, "end")
	case reflect.Slice, reflect.Array:
		out = fmt.Appendln(out, v.Len())
		for i := range v.Len() {
			out = appendReflected(out, v.Index(i), depth+1)
		}
		return out
	case reflect.Map:
		var entries []string
		for key, value := range v.Seq2() {
			entry := appendReflected(nil, key, depth+1)
			entries = append(entries, string(appendReflected(entry, value, depth+1)))
		}
		return appendMapEntries(out, entries)
	case reflect.Func, reflect.Chan, reflect.UnsafePointer: // only their presence can be compared
		return out
	default:
		return fmt.Appendf(out, "%#v\n", v)
	}
}

func appendMapEntries(out []byte, entries []string) []byte {
	slices.Sort(entries)
	return fmt.Appendln(out, len(entries), entries)
}
