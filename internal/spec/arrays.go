package spec

import (
	"math"
	"slices"
	"strings"

	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/signature"
	"github.com/whittle/whittle/internal/smt"
	"github.com/whittle/whittle/internal/term"
)

// measureArrays gives each array of unknown size the size that the function always needs, and finds those that it writes.
func (r *reader) measureArrays() error {
	params := r.Signature.Params
	given := slices.Clone(params)
	for i, p := range params {
		if r.Written[i] = p.Pointer; p.Pointer && (p.Count == 0 || p.Guessed) {
			params[i].Count = signature.MaxBytes / p.Bytes()
		}
	}
	if err := r.follow(); err != nil {
		return err
	}
	buffer, first := 0, 0
	for i, p := range given {
		if !p.Pointer {
			continue
		}
		reach := r.Reach[buffer]
		r.Written[i] = slices.Max(r.Stores[first:][:params[i].Size()]) >= 0
		buffer, first = buffer+1, first+params[i].Size()
		if p.Count != 0 && !p.Guessed {
			continue
		}
		r.inferred[i] = true
		always := func(when *term.Term) bool { return !r.possible(r.valid.And(when.Not())) }
		switch {
		case reach.Any.Is(0):
			params[i] = signature.Param{Scalar: signature.Scalar{Bits: 64}}
			continue
		case p.Size() > signature.MaxBytes:
			return at(r.Program, reach.At, "has a struct of %d bytes at argument %d, and the limit is %d: pass a part of it", p.Size(), i+1, signature.MaxBytes)
		case p.Guessed && p.Count > 0 && (reach.End <= int64(p.Size()) || reach.End == math.MaxInt64 && r.staysWithin(i, p)) && always(reach.Any):
		case reach.End > signature.MaxBytes && reach.End != math.MaxInt64:
			return at(r.Program, reach.At, "may go past %d bytes of argument %d, which is the limit: if a loop does that, it is unbounded or too long, so bound it in %s, and state the size with --signature",
				signature.MaxBytes, i+1, r.Program.Symbol+AssumeSuffix)
		case reach.End == math.MaxInt64 || !always(reach.Furthest):
			params[i].Count = max(1, p.Count, int(reach.End%math.MaxInt64+int64(p.Bytes())-1)/p.Bytes())
			return r.askForSize(r.Program, reach.At, i)
		default:
			p.Count = max(1, (int(reach.End)+p.Bytes()-1)/p.Bytes())
		}
		p.Guessed = false
		params[i] = p
	}
	return nil
}

// staysWithin reports whether no index leaves the struct that argument i points at.
func (r *reader) staysWithin(i int, p signature.Param) bool {
	smaller := *r.Spec
	smaller.Signature.Params = slices.Clone(smaller.Signature.Params)
	smaller.Signature.Params[i].Count = p.Count
	other := &reader{Spec: &smaller, now: apart(), ctx: r.ctx, solver: smt.Solver{Path: r.Z3}}
	defer other.solver.Close()
	return other.follow() == nil && !other.possible(other.promised().And(happens(other.Outcome, func(v lift.Violation) bool { return v.Obligation == lift.Memory }))) && other.failure == nil
}

func (r *reader) askForSize(p *lift.Program, where, param int) error {
	hint := r.Signature
	hint.Params = slices.Clone(hint.Params)
	for i := range hint.Params {
		if hint.Params[i].Size() == signature.MaxBytes { // it is not measured yet
			hint.Params[i].Count = 0
		}
	}
	return at(p, where, "uses a part of argument %d that depends on the data, so its size is unknown: state how much is always valid, as in --signature '%s'", param+1, strings.ReplaceAll(hint.String(), "[0]", "[]"))
}
