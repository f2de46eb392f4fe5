package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/task"
)

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// GoSuffix is a type's part in a Go name, such as Int32.
func (*exporter) GoSuffix(of task.Type) string { return title(of.Go()) }

// GoType is a type's name in the package.
func (e *exporter) GoType(of task.Type) string {
	if of == task.KV32 {
		return e.Prefix + of.Go()
	}
	return of.Go()
}

// Go is the routine's name in Go.
func (e *exporter) Go(r *routine) string { return e.Prefix + title(r.Name()) + e.GoSuffix(r.Type) }

// Private starts the names that the package does not export.
func (e *exporter) Private() string {
	return "whittle" + e.Prefix + map[bool]string{true: "Function"}[e.Functions != nil]
}

// GoParams are those of a routine's inner functions.
func (e *exporter) GoParams(r *routine) string {
	switch of := e.GoType(r.Type); {
	case r.TakesLength():
		return fmt.Sprintf("a *%s, n int", of)
	case r.InPlace():
		return fmt.Sprintf("a *[%d]%s", r.N, of)
	default:
		return fmt.Sprintf("a *[%d]%s, out *[%d]%[2]s", r.N, of, r.Outputs())
	}
}

// GoArgs passes GoParams on.
func (*exporter) GoArgs(r *routine) string { return strings.Join(goArgs(r, single), ", ") }

func goArgs(r *routine, s shape) []string {
	args := []string{"a"}
	switch {
	case s == columns:
		return []string{"table", "offset", "turns"}
	case r.TakesLength():
		args = append(args, "n")
	case !r.InPlace():
		args = append(args, "out")
	}
	if s == batch {
		args = append(args, "groups")
	}
	return args
}

// goLanguage widens narrow values, since Go has no conditional move of a byte.
func (e *exporter) goLanguage() network.Language {
	convert := func(of task.Type, helper, narrow, value string) string {
		switch {
		case of != of.Key():
			return fmt.Sprintf("%s%s%s(%s)", e.Private(), helper, e.GoSuffix(of), value)
		case of.Bits < 32:
			return fmt.Sprintf("%s(%s)", narrow, value)
		}
		return value
	}
	return network.Language{
		Load: func(of task.Type, wire int, place string) string {
			return fmt.Sprintf("v%d := %s", wire, convert(of, "Key", "int32", place))
		},
		Store: func(of task.Type, wire int, place string) string {
			return place + " = " + convert(of, "Value", of.Go(), fmt.Sprint("v", wire))
		},
		Exchange: func(_ task.Type, low, high int, least, most bool) string {
			assignment := "v%[1]d, v%[2]d = v%[2]d, v%[1]d"
			if !most {
				assignment = "v%[1]d = v%[2]d"
			} else if !least {
				assignment = "v%[2]d = v%[1]d"
			}
			return fmt.Sprintf("if v%[2]d < v%[1]d {\n"+assignment+"\n}", low, high)
		},
		Switch: "switch a := unsafe.Slice(a, n); n {", Case: "case %d:\n%s", Default: "}",
	}
}

// GoNetwork is the routine's portable code in Go, and GoColumns that for row i of its columns.
func (e *exporter) GoNetwork(r *routine) string { return r.statements(e.goLanguage()) }

func (e *exporter) GoColumns(r *routine) string { return r.columnStatements(e.goLanguage(), "c#[i]") }

// HasFloats reports whether the package needs math.
func (e *exporter) HasFloats() bool { return slices.ContainsFunc(e.Types(), task.Type.Float) }
