package snmprec

import (
	"context"
	"maps"
	"slices"

	"github.com/roce-exporter/roce_exporter/device"
)

// A Recorder is a Walker that remembers the last value of all that was read
// through it.
type Recorder struct {
	walker device.Walker
	byOID  map[string]device.Variable
}

// NewRecorder returns a Recorder that reads through w.
func NewRecorder(w device.Walker) *Recorder {
	return &Recorder{walker: w, byOID: make(map[string]device.Variable)}
}

// Get implements device.Walker.
func (r *Recorder) Get(ctx context.Context, oids ...string) ([]device.Variable, error) {
	variables, err := r.walker.Get(ctx, oids...)
	r.keep(variables)
	return variables, err
}

// Walk implements device.Walker.
func (r *Recorder) Walk(ctx context.Context, columns ...string) ([][]device.Variable, error) {
	table, err := r.walker.Walk(ctx, columns...)
	for _, column := range table {
		r.keep(column)
	}
	return table, err
}

func (r *Recorder) keep(variables []device.Variable) {
	for _, v := range variables {
		if v.Type != device.Absent {
			r.byOID[v.OID] = v
		}
	}
}

// Variables returns a sorted copy of what was read, ready for Format.
func (r *Recorder) Variables() []device.Variable {
	variables := slices.Collect(maps.Values(r.byOID))
	Sort(variables)
	return variables
}
