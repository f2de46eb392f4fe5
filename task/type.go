package task

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/whittle/whittle/internal/term"
)

// Type is an element type. A value of any type is held in the low bits of a uint64.
// Values are ordered as their keys are: integers of the same width, with this sign.
type Type struct {
	Bits   int
	Signed bool
	family family
}

type family uint8

const (
	integer family = iota
	float
	keyValue
)

// The element types.
var (
	U8  = Type{8, false, integer}
	I16 = Type{16, true, integer}
	U16 = Type{16, false, integer}
	I32 = Type{32, true, integer}
	U32 = Type{32, false, integer}
	I64 = Type{64, true, integer}
	U64 = Type{64, false, integer}
	// F32 and F64 are ordered by IEEE 754's totalOrder.
	F32 = Type{32, true, float}
	F64 = Type{64, true, float}
	// KV32 is an unsigned payload and then a signed key. The payload breaks ties.
	KV32 = Type{64, true, keyValue}
)

// ParseType reads a type's name, such as i32.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range []Type{U8, I16, U16, I32, U32, I64, U64, F32, F64, KV32} {
		if strings.EqualFold(strings.TrimSpace(name), t.String()) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return Type{}, fmt.Errorf("unknown type %q: the types are %s", name, strings.Join(names, ", "))
}

func (t Type) String() string { return t.spell(t.Go()[:1]+strconv.Itoa(t.Bits), "kv32") }

func (t Type) spell(number, pair string) string {
	if t == KV32 {
		return pair
	}
	return number
}

// Go is the type's name in Go.
func (t Type) Go() string {
	stem := "uint"
	if t.Float() {
		stem = "float"
	} else if t.Signed {
		stem = "int"
	}
	return t.spell(stem+strconv.Itoa(t.Bits), "KV32")
}

// C is the type's name in C.
func (t Type) C() string {
	if t.Float() {
		return map[int]string{32: "float", 64: "double"}[t.Bits]
	}
	return t.spell(t.Go()+"_t", "whittle_kv32")
}

// Float reports whether a value's bits differ from its key's.
func (t Type) Float() bool { return t.family == float }

// Key is the type of the keys. An integer is its own.
func (t Type) Key() Type { return Type{t.Bits, t.Signed, integer} }

// Bytes is the size of one value.
func (t Type) Bytes() int { return t.Bits / 8 }

// Align is the alignment that an array has, in bytes.
func (t Type) Align() int {
	if t == KV32 {
		return 4
	}
	return t.Bytes()
}

// Greatest is the last value in the order. It is its own key.
func (t Type) Greatest() uint64 {
	if t.Signed {
		return term.Mask(t.Bits - 1)
	}
	return term.Mask(t.Bits)
}

// Recode turns a value into its key, or a key into its value. A negative float has all bits but its sign flipped.
func (t Type) Recode(value uint64) uint64 {
	if t.Float() && value > t.Greatest() {
		return value ^ t.Greatest()
	}
	return value
}

// Compare orders two values.
func (t Type) Compare(a, b uint64) int {
	if t.Signed {
		return cmp.Compare(term.Signed(t.Recode(a), t.Bits), term.Signed(t.Recode(b), t.Bits))
	}
	return cmp.Compare(a, b)
}

// Format prints a value in decimal: a NaN with its bits, and a pair as key:payload.
func (t Type) Format(value uint64) string {
	number := math.Float64frombits(value)
	if t.Bits == 32 {
		number = float64(math.Float32frombits(uint32(value)))
	}
	switch {
	case t == KV32:
		return fmt.Sprintf("%d:%d", int32(value>>32), uint32(value))
	case t.Float() && math.IsNaN(number):
		return fmt.Sprintf("NaN(%#x)", value)
	case t.Float():
		return strconv.FormatFloat(number, 'g', -1, t.Bits)
	case t.Signed:
		return strconv.FormatInt(term.Signed(value, t.Bits), 10)
	}
	return strconv.FormatUint(value, 10)
}
