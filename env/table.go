package env

import "math/bits"

// table is a value's truth table: one bit for each zero-one input. Min is AND, and max is OR.
type table []uint64

func (t table) and(u table) table { return t.setAnd(make(table, len(t)), u) }
func (t table) or(u table) table  { return t.setOr(make(table, len(t)), u) }

func (t table) setAnd(out, u table) table {
	for i := range t {
		out[i] = t[i] & u[i]
	}
	return out
}

func (t table) setOr(out, u table) table {
	for i := range t {
		out[i] = t[i] | u[i]
	}
	return out
}

// below reports whether t <= u on every input.
func (t table) below(u table) bool {
	u = u[:len(t)]
	for i, word := range t {
		if word&^u[i] != 0 {
			return false
		}
	}
	return true
}

func (t table) ordered(u table) bool { return t.below(u) || u.below(t) }

func (t table) disjoint(u table) bool {
	u = u[:len(t)]
	for i, word := range t {
		if word&u[i] != 0 {
			return false
		}
	}
	return true
}

// shared counts the inputs on which both are one.
func (t table) shared(u table) (count int) {
	for i, word := range t {
		count += bits.OnesCount64(word & u[i])
	}
	return count
}

func (t table) ones() int { return t.shared(t) }

// inputBit has, for each of the six inputs that vary within a word, the positions where it is one.
var inputBit = [6]uint64{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000}

// closeDown adds every input that comes from one in t by clearing bits.
func (t table) closeDown(n int) {
	for i, word := range t {
		for b := range min(n, 6) {
			word |= word & inputBit[b] >> (1 << b)
		}
		t[i] = word
	}
	for step := 1; step < len(t); step *= 2 {
		for i := range t {
			t[i] |= t[i|step]
		}
	}
}

// closeUp adds every input that comes from one in t by setting bits.
func (t table) closeUp(n int) {
	for i, word := range t {
		for b := range min(n, 6) {
			word |= word &^ inputBit[b] << (1 << b)
		}
		t[i] = word
	}
	for step := 1; step < len(t); step *= 2 {
		for i := range t {
			t[i] |= t[i&^step]
		}
	}
}
