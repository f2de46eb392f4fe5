package task

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/whittle/whittle/internal/term"
)

// Type is an element type. A value of any type is held in the low bits of a uint64.
type Type struct {
	Bits   int
	Signed bool
}

// The element types.
var (
	I32 = Type{32, true}
	U32 = Type{32, false}
	I64 = Type{64, true}
	U64 = Type{64, false}
)

// ParseType reads a type's name, such as i32.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range []Type{I32, U32, I64, U64} {
		if strings.EqualFold(strings.TrimSpace(name), t.String()) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return Type{}, fmt.Errorf("unknown type %q: the types are %s", name, strings.Join(names, ", "))
}

func (t Type) String() string { return t.Go()[:1] + strconv.Itoa(t.Bits) }

// Go is the type's name in Go.
func (t Type) Go() string {
	if t.Signed {
		return "int" + strconv.Itoa(t.Bits)
	}
	return "uint" + strconv.Itoa(t.Bits)
}

// C is the type's name in stdint.h.
func (t Type) C() string { return t.Go() + "_t" }

// Bytes is the size of one value.
func (t Type) Bytes() int { return t.Bits / 8 }

// Compare orders two values.
func (t Type) Compare(a, b uint64) int {
	if t.Signed {
		return cmp.Compare(term.Signed(a, t.Bits), term.Signed(b, t.Bits))
	}
	return cmp.Compare(a, b)
}

// Format prints a value in decimal.
func (t Type) Format(value uint64) string {
	if t.Signed {
		return strconv.FormatInt(term.Signed(value, t.Bits), 10)
	}
	return strconv.FormatUint(value, 10)
}
