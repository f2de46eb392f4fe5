package env

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/asm/arm64"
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
	{Name: "scalar", ISA: arm64.ISA, CFlags: []string{"-march=armv8-a", "-mgeneral-regs-only"}, templates: newArm},
	{Name: "neon", ISA: arm64.ISA, CFlags: []string{"-march=armv8-a"}, templates: newArm, vectorBits: 128},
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
	if i := slices.IndexFunc(allRules, func(r Rules) bool { return strings.EqualFold(name, r.Name) }); i >= 0 {
		return Rules{}, fmt.Errorf("the %s rules are for %s, not for %s: use --isa %[2]s, or one of %[4]s, native", allRules[i].Name, allRules[i].ISA.Name, isa.Name, strings.Join(names, ", "))
	}
	return Rules{}, fmt.Errorf("unknown rules %q: for %s they are %s, native", name, isa.Name, strings.Join(names, ", "))
}

// PlainestRules names the rules that allow the least.
func PlainestRules(isa *asm.ISA) string {
	return allRules[slices.IndexFunc(allRules, func(r Rules) bool { return r.ISA == isa })].Name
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
