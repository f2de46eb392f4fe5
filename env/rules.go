package env

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/task"
)

// Rules say which instructions a kernel may use.
type Rules struct {
	Name string
	ISA  *asm.ISA
	// Features are the CPU features that a kernel may need.
	Features []string
	// CFlags hold a compiler to the same features.
	CFlags []string

	memoryOperands bool
	vectorBits     int
	templates      func(rules Rules, of task.Type) templates
}

var v3Features = []string{"avx", "avx2", "bmi1", "bmi2", "lzcnt", "movbe", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"}

// allRules lists each ISA's rules from the plainest up.
var allRules = []Rules{
	{Name: "alphadev", ISA: amd64.ISA, CFlags: []string{"-march=x86-64", "-mgeneral-regs-only"}, templates: newX86},
	{Name: "scalar", ISA: amd64.ISA, CFlags: []string{"-march=x86-64", "-mgeneral-regs-only"}, templates: newX86, memoryOperands: true},
	{Name: "avx2", ISA: amd64.ISA, CFlags: []string{"-march=x86-64-v3"}, templates: newX86, memoryOperands: true, vectorBits: 256, Features: v3Features},
	{Name: "avx512", ISA: amd64.ISA, CFlags: []string{"-march=x86-64-v4"}, templates: newX86, memoryOperands: true, vectorBits: 512,
		Features: append([]string{"avx512bw", "avx512dq", "avx512f", "avx512vl"}, v3Features...)},
}

// ParseISA finds an instruction set by name.
func ParseISA(name string) (*asm.ISA, error) {
	var names []string
	for _, r := range allRules {
		if strings.EqualFold(name, r.ISA.Name) {
			return r.ISA, nil
		}
		names = append(names, r.ISA.Name)
	}
	return nil, fmt.Errorf("unknown instruction set %q: the choices are %s", name, strings.Join(slices.Compact(names), ", "))
}

// ParseRules finds rules by name. "native" is the widest that a CPU with the given features can run.
func ParseRules(isa *asm.ISA, name string, features []string) (Rules, error) {
	var names []string
	for _, r := range slices.Backward(allRules) {
		if r.ISA != isa {
			continue
		}
		fits := !slices.ContainsFunc(r.Features, func(f string) bool { return !slices.Contains(features, f) })
		if strings.EqualFold(name, r.Name) || strings.EqualFold(name, "native") && fits {
			return r, nil
		}
		names = slices.Insert(names, 0, r.Name)
	}
	return Rules{}, fmt.Errorf("unknown rules %q: for %s they are %s, native", name, isa.Name, strings.Join(names, ", "))
}

// Allows reports whether code on a type that needs the given features keeps to the rules.
func (r Rules) Allows(of task.Type, code []asm.Inst, needs []string) bool {
	return !slices.ContainsFunc(needs, func(f string) bool { return !slices.Contains(r.Features, f) }) &&
		!slices.ContainsFunc(code, func(in asm.Inst) bool { return !r.templates(r, of).allows(in) })
}

// Objective is what to make small.
type Objective string

// The objectives.
const (
	Length     Objective = "length"
	Size       Objective = "size"
	Latency    Objective = "latency"
	Throughput Objective = "throughput"
	// Comparators counts compare-exchanges, whatever each one costs.
	Comparators Objective = "comparators"
)

// ParseObjective finds an objective by name.
func ParseObjective(name string) (Objective, error) {
	o := Objective(strings.ToLower(name))
	if !slices.Contains([]Objective{Length, Size, Latency, Throughput, Comparators}, o) {
		return "", fmt.Errorf("unknown objective %q: the objectives are %s, %s, %s, %s, %s", name, Length, Size, Latency, Throughput, Comparators)
	}
	return o, nil
}

// Timed reports whether the stopwatch judges this objective.
func (o Objective) Timed() bool { return o == Latency || o == Throughput }
