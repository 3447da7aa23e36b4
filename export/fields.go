package export

import (
	"fmt"
	"slices"

	"github.com/gohfile/go-hfile/internal/record"
	"github.com/gohfile/go-hfile/internal/typed"
)

func (o *Options) shape() []record.Field { return typed.Shape(o.Schema, o.Meta) }

// places returns the place in the output of each field of the shape, or -1.
func (o *Options) places() (places []int) {
	for i, f := range o.shape() {
		if len(o.Select) > 0 {
			i = slices.Index(o.Select, f.Name)
		}
		places = append(places, i)
	}
	return places
}

func (o *Options) checkSelection() error {
	places := o.places()
	for i, name := range o.Select {
		if !slices.Contains(places, i) {
			return fmt.Errorf("the field %+q is selected twice, or the records do not have it", name)
		}
	}
	return nil
}

// fields returns those of the output.
func (o *Options) fields() []record.Field {
	shape, places := o.shape(), o.places()
	fields := make([]record.Field, slices.Max(places)+1)
	for i, f := range shape {
		if f.Required = f.Required && len(o.Select) == 0; f.Kind == record.Time && o.Microseconds {
			f.Scale = 6
		}
		if places[i] >= 0 {
			fields[places[i]] = f
		}
	}
	return fields
}
