package env

import (
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/task"
)

// Columns returns the body of a loop that runs a sort's or a median's network on whole vectors, one problem a lane.
// Array lists a pointer to each input, and then to a median's output. Second is the offset into them.
// There are no lanes if the rules have no vector minimum for the type.
func Columns(job task.Task, rules Rules, network []Comparator) (body asm.Body, lanes int) {
	t := rules.templates(rules, job.Type)
	if !t.has(minMax) {
		return body, 0
	}
	forms, needed := make([]form, len(network)), (1<<job.Outputs()-1)<<job.First()
	for i, c := range slices.Backward(network) {
		if forms[i] = minMax; t.has(minXor) && needed>>c.Low&1 != 0 { // the xor needs the minimum
			forms[i] = minXor
		}
		needed |= 1<<c.Low | 1<<c.High
	}
	var wires [maxWires]asm.Reg
	var places [maxWires]asm.Operand
	for i, c := range network {
		for _, w := range [2]int{c.Low, c.High} {
			if !wires[w].Valid() {
				places[w] = t.column(&body, w)
				wires[w] = t.load(&body, asm.Vector, places[w])
			}
		}
		wires[c.Low], wires[c.High] = t.exchangeLanes(&body, wires[c.Low], wires[c.High], forms[i])
		for _, w := range [2]int{c.Low, c.High} {
			if job.InPlace() && !slices.ContainsFunc(network[i+1:], func(later Comparator) bool { return later.Low == w || later.High == w }) {
				t.store(&body, wires[w], places[w])
			}
		}
	}
	if !job.InPlace() {
		t.store(&body, wires[job.First()], t.column(&body, job.N))
	}
	return body, rules.vectorBits / job.Type.Bits
}
