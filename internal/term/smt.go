package term

import (
	"fmt"
	"strings"
)

// SMT declares the variables of a truth value and asserts it, in SMT-LIB 2.
// Terms of one bit have the sort Bool.
func SMT(assertion *Term) string {
	sameWidth(assertion.Width(), 1)
	var declarations, lets strings.Builder
	p := printer{}
	open := 0
	for _, t := range Order(assertion) {
		switch {
		case t.op == Var:
			p[t] = t.Name()
			fmt.Fprintf(&declarations, "(declare-const %s %s)\n", t.Name(), sort(t))
		case t.op == Const && t.width == 1:
			p[t] = fmt.Sprint(t.value == 1)
		case t.op == Const:
			p[t] = fmt.Sprintf("(_ bv%d %d)", t.value, t.width)
		default:
			p[t] = fmt.Sprintf("?%d", open)
			fmt.Fprintf(&lets, " (let ((%s %s))\n", p[t], p.expression(t))
			open++
		}
	}
	return fmt.Sprintf("%s(assert\n%s %s%s)\n", &declarations, &lets, p[assertion], strings.Repeat(")", open))
}

func sort(t *Term) string {
	if t.width == 1 {
		return "Bool"
	}
	return fmt.Sprintf("(_ BitVec %d)", t.width)
}

// printer maps the terms printed so far to their names.
type printer map[*Term]string

var (
	boolNames   = map[Op]string{Not: "not", And: "and", Or: "or", Xor: "xor"}
	vectorNames = map[Op]string{
		Not: "bvnot", And: "bvand", Or: "bvor", Xor: "bvxor", Add: "bvadd", Sub: "bvsub", Mul: "bvmul",
		Shl: "bvshl", ShrU: "bvlshr", ShrS: "bvashr", Eq: "=", LessU: "bvult", LessS: "bvslt",
		MinU: "bvult", MinS: "bvslt", MaxU: "bvugt", MaxS: "bvsgt", Concat: "concat",
		MulHighU: "zero_extend", MulHighS: "sign_extend", DivWide: "bvudiv", RemWide: "bvurem",
	}
)

func (p printer) expression(t *Term) string {
	var plain, vectors []string
	for _, a := range t.Args() {
		plain = append(plain, p[a])
		if a.width == 1 {
			vectors = append(vectors, "(ite "+p[a]+" #b1 #b0)")
		} else {
			vectors = append(vectors, p[a])
		}
	}
	switch {
	case t.op == Ite:
		return "(ite " + strings.Join(plain, " ") + ")"
	case t.width > 1:
		return vectorExpression(t, vectors)
	case boolNames[t.op] != "":
		return "(" + boolNames[t.op] + " " + strings.Join(plain, " ") + ")"
	case t.op == Eq, isLess(t):
		return vectorExpression(t, vectors)
	}
	return "(= #b1 " + vectorExpression(t, vectors) + ")"
}

func vectorExpression(t *Term, args []string) string {
	w, name := t.Width(), vectorNames[t.op]
	switch t.op {
	case Extract:
		return fmt.Sprintf("((_ extract %d %d) %s)", int(t.value)+w-1, t.value, args[0])
	case SignExtend:
		return fmt.Sprintf("((_ sign_extend %d) %s)", w-t.args[0].Width(), args[0])
	case MinU, MinS, MaxU, MaxS:
		return fmt.Sprintf("(ite (%s %s %s) %[2]s %[3]s)", name, args[0], args[1])
	case MulHighU, MulHighS:
		extend := fmt.Sprintf("(_ %s %d)", name, w)
		return fmt.Sprintf("((_ extract %d %d) (bvmul (%s %s) (%[3]s %[5]s)))", 2*w-1, w, extend, args[0], args[1])
	case DivWide, RemWide:
		return fmt.Sprintf("((_ extract %d 0) (%s (concat %s %s) ((_ zero_extend %d) %s)))",
			w-1, name, args[0], args[1], w, args[2])
	}
	return "(" + name + " " + strings.Join(args, " ") + ")"
}
