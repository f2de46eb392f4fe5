package export

import (
	"github.com/whittle/whittle/asm"
)

// shape is one of a routine's assembly functions, by its part in their names.
type shape string

const (
	single  shape = ""
	batch   shape = "Each"
	columns shape = "Columns"
)

// built is an assembly function under one convention.
type built struct {
	routine  *routine
	level    level
	shape    shape
	lanes    int
	function *asm.Function
}

// build lists the functions of a part.
func (e *exporter) build(convention *asm.Convention) (all []built, err error) {
	for _, r := range e.Routines {
		for _, v := range r.Variants {
			all = append(all, built{routine: r, level: v.Level, shape: single})
			if all[len(all)-1].function, err = r.single(v.body, convention); err == nil && !r.TakesLength() {
				all = append(all, built{routine: r, level: v.Level, shape: batch})
				all[len(all)-1].function, err = r.batch(v.body, convention)
			}
			if err != nil {
				return nil, err
			}
		}
		for _, loop := range r.Loops {
			function, err := asm.AssignLoop(r.ISA, loop.body, convention, 0, loop.Lanes*r.Type.Bytes())
			if err != nil {
				return nil, err
			}
			all = append(all, built{r, loop.Level, columns, loop.Lanes, function})
		}
	}
	return all, nil
}

func (r *routine) storing(body asm.Body) asm.Body {
	if !r.Returns() {
		return body
	}
	return r.ISA.StoreResult(body, asm.At(asm.Second, 0, r.Type.Bits))
}

func (r *routine) single(body asm.Body, convention *asm.Convention) (*asm.Function, error) {
	if convention.Results == nil {
		body = r.storing(body)
	} else if r.Returns() && r.Type.Bits < 32 { // some compilers count on it, although System V does not promise it
		body = r.ISA.ExtendResult(body, r.Type.Bits, r.Type.Signed)
	}
	return asm.Assign(r.ISA, body, convention)
}

func (r *routine) batch(body asm.Body, convention *asm.Convention) (*asm.Function, error) {
	if r.InPlace() {
		return asm.AssignLoop(r.ISA, body, convention, r.Bytes())
	}
	return asm.AssignLoop(r.ISA, r.storing(body), convention, r.Bytes(), r.Outputs()*r.Type.Bytes())
}
