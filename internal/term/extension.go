package term

// Code works on bytes and words in wider registers. Comparing or choosing between values that were
// extended alike is done on the values themselves, so that proofs see them at their own width.

const minExtended = 8

// extension is a way to widen values.
type extension struct {
	from   int
	signed bool
}

// unextend returns what t is such an extension of, or nil.
func (e extension) unextend(t *Term) *Term {
	switch {
	case t.op == Const && t.Extract(0, e.from).Extend(t.Width(), e.signed) == t:
		return t.Extract(0, e.from)
	case e.signed && t.op == SignExtend && t.args[0].Width() == e.from:
		return t.args[0]
	case !e.signed && t.op == Concat && t.args[0].Is(0) && t.args[1].Width() == e.from:
		return t.args[1]
	}
	return nil
}

// unextendBoth finds an extension that both terms have.
func unextendBoth(a, b *Term) (x, y *Term, e extension, ok bool) {
	model, _ := ordered(a, b)
	switch model.op {
	case SignExtend:
		e = extension{model.args[0].Width(), true}
	case Concat:
		e = extension{model.args[1].Width(), false}
	}
	if e.from < minExtended {
		return nil, nil, e, false
	}
	x, y = e.unextend(a), e.unextend(b)
	return x, y, e, x != nil && y != nil
}
