// Package mirror copies between gnark's structs and generic ones that have some of their fields.
//
// gnark generates each key and proof once for every curve, and a type parameter gives no access to fields. A mirror
// declares the fields that it needs once, under gnark's names, and is not disturbed by those that a later gnark adds.
// Copies are shallow: a slice of points is shared, however long it is.
package mirror

import (
	"reflect"

	"proofmill/gnark/internal/failure"
)

// Of returns the mirror of the struct that theirs points to. It fails if that is of another type or curve.
func Of[Mirror any](theirs any) (*Mirror, error) {
	ours := new(Mirror)
	if !transfer(reflect.ValueOf(ours).Elem(), reflect.Indirect(reflect.ValueOf(theirs)), reflect.TypeOf(*ours)) {
		return nil, failure.Invalid("TYPE_MISMATCH", "the %T is nil, or is not of the circuit's curve and proof system", theirs)
	}
	return ours, nil
}

// Fill sets the fields that ours mirrors, in the struct that theirs points to.
func Fill[Mirror any](theirs any, ours *Mirror) error {
	if !transfer(reflect.ValueOf(theirs).Elem(), reflect.ValueOf(ours).Elem(), reflect.TypeOf(*ours)) {
		return failure.Invalid("TYPE_MISMATCH", "this version of gnark has changed the fields of %T", theirs)
	}
	return nil
}

// transfer copies what shape names, which is the type of the side that is the mirror. It reports whether all of it fits.
func transfer(to, from reflect.Value, shape reflect.Type) bool {
	switch {
	case !to.IsValid() || !from.IsValid():
		return false
	case from.Type().AssignableTo(to.Type()):
		to.Set(from)
		return true
	case from.Kind() != to.Kind():
		return false
	case shape.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(shape) {
			if !transfer(to.FieldByName(field.Name), from.FieldByName(field.Name), field.Type) {
				return false
			}
		}
		return true
	case shape.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			if !transfer(to.Index(i), from.Index(i), shape.Elem()) {
				return false
			}
		}
		return true
	}
	return false
}
