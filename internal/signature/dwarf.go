package signature

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"

	"github.com/whittle/whittle/asm"
)

// ErrUnknown reports a function whose type the file does not hold.
var ErrUnknown = errors.New("no debug information gives its type: state it, as in --signature 'i32(const u8[16],u32)'")

// FromDWARF reads the type of a C function. DWARF keeps no length for an array argument.
func FromDWARF(data *dwarf.Data, name string) (s Signature, err error) {
	entries := data.Reader()
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return s, ErrUnknown
		}
		// Assemblers and -g1 name functions too, with no arguments; only a prototype is marked as one.
		if entry.Tag == dwarf.TagSubprogram && entry.Val(dwarf.AttrName) == name && entry.Val(dwarf.AttrPrototyped) == true && entry.Val(dwarf.AttrDeclaration) == nil {
			return read(data, entries, entry)
		}
	}
}

func read(data *dwarf.Data, entries *dwarf.Reader, function *dwarf.Entry) (s Signature, err error) {
	result, err := paramOf(data, function)
	if err != nil {
		return s, fmt.Errorf("its result: %w", err)
	}
	if s.Result = result.Scalar; result.Pointer {
		s.Result = Scalar{Bits: 64}
	}
	for function.Children {
		entry, err := entries.Next()
		switch {
		case err != nil || entry == nil:
			return s, ErrUnknown
		case entry.Tag == 0:
			return s, s.check()
		case entry.Tag == dwarf.TagUnspecifiedParameters:
			return s, errors.New("a variable number of arguments is not supported")
		case entry.Tag == dwarf.TagFormalParameter:
			p, err := paramOf(data, entry)
			if err != nil {
				return s, fmt.Errorf("argument %d: %w", len(s.Params)+1, err)
			}
			s.Params = append(s.Params, p)
		}
		entries.SkipChildren()
	}
	return s, nil
}

// bare strips names and qualifiers from a type.
func bare(t dwarf.Type) (_ dwarf.Type, qualifiers map[string]bool) {
	for qualifiers = map[string]bool{}; ; {
		switch outer := t.(type) {
		case *dwarf.TypedefType:
			t = outer.Type
		case *dwarf.QualType:
			qualifiers[outer.Qual], t = true, outer.Type
		default:
			return t, qualifiers
		}
	}
}

func scalarOf(t dwarf.Type) (s Scalar, ok bool) {
	switch t.(type) {
	case *dwarf.BoolType:
		return Scalar{Bits: 1}, true
	case *dwarf.IntType, *dwarf.CharType:
		s.Signed = true
	case *dwarf.UintType, *dwarf.UcharType, *dwarf.EnumType:
	default:
		return s, false
	}
	s.Bits = int(8 * t.Size())
	return s, s.Bits >= 8 && s.Bits <= 64
}

func paramOf(data *dwarf.Data, entry *dwarf.Entry) (p Param, err error) {
	offset, typed := entry.Val(dwarf.AttrType).(dwarf.Offset)
	if !typed {
		return p, nil
	}
	declared, err := data.Type(offset)
	if err != nil {
		return p, ErrUnknown
	}
	t, qualifiers := bare(declared)
	switch t := t.(type) {
	case *dwarf.VoidType:
		return p, nil
	case *dwarf.FloatType, *dwarf.ComplexType:
		return p, asm.ErrFloatingPoint
	case *dwarf.PtrType:
		pointee, inner := bare(t.Type)
		if isVolatile(t.Type) {
			return p, errors.New("it points at volatile memory, whose accesses must not be changed")
		}
		p = Param{Pointer: true, Const: inner["const"], Restrict: qualifiers["restrict"]}
		if p.Scalar, typed = scalarOf(pointee); !typed || p.Bits == 1 || realigned(data, offset) {
			align := alignment(pointee)
			p.Scalar, p.Count, p.Struct, p.Guessed = Scalar{Bits: int(8 * align)}, int(max(0, pointee.Size())/align), true, true
		}
		return p, nil
	}
	if p.Scalar, typed = scalarOf(t); !typed {
		return p, fmt.Errorf("%v is no integer of up to 64 bits, nor a pointer: pass it by pointer, or state the registers with --signature", declared)
	}
	return p, nil
}

// alignment chooses the elements that a struct is seen as: its widest member, up to 8 bytes, or 1 where the layout shows packing.
func alignment(t dwarf.Type) (align int64) {
	switch t, _ := bare(t); t := t.(type) {
	case *dwarf.ArrayType:
		return alignment(t.Type)
	case *dwarf.StructType:
		for _, field := range t.Field {
			own := alignment(field.Type)
			if align = max(align, own); field.ByteOffset%own != 0 || t.ByteSize%own != 0 {
				return 1
			}
		}
		return max(1, align)
	default:
		return min(max(1, t.Size()&-t.Size()), 8)
	}
}

func isVolatile(t dwarf.Type) bool {
	t, qualifiers := bare(t)
	switch t := t.(type) {
	case *dwarf.ArrayType:
		return qualifiers["volatile"] || isVolatile(t.Type)
	case *dwarf.StructType:
		return qualifiers["volatile"] || slices.ContainsFunc(t.Field, func(f *dwarf.StructField) bool { return isVolatile(f.Type) })
	}
	return qualifiers["volatile"]
}

// realigned reports whether an attribute sets the alignment of a type, or of one that it refers to.
func realigned(data *dwarf.Data, offset dwarf.Offset) bool {
	const maxDepth = 64
	entries := data.Reader()
	for depth, typed := 0, true; typed && depth < maxDepth; depth++ {
		entries.Seek(offset)
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Val(dwarf.AttrAlignment) != nil {
			return true
		}
		offset, typed = entry.Val(dwarf.AttrType).(dwarf.Offset)
	}
	return false
}
