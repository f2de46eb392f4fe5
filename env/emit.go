package env

import (
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/task"
)

func element(of task.Type, base asm.Reg, i int) asm.Operand {
	return asm.At(base, i*of.Bytes(), of.Bits)
}

// greatestWord is 64 bits of the greatest value.
func greatestWord(of task.Type) (word uint64) {
	for at := 0; at < 64; at += of.Bits {
		word |= of.Greatest() << at
	}
	return word
}

// outputBase points at where a task stores its outputs.
func outputBase(t task.Task) asm.Reg {
	if t.InPlace() {
		return asm.Array
	}
	return asm.Second
}

// emitter writes a frame around blocks, with each value in a register of its own.
type emitter struct {
	body      *asm.Body
	templates templates
	task      task.Task
	wires     [maxWires]asm.Reg
	// bases point at the array that holds each input: the real one, or a varsort's padding.
	bases [maxWires]asm.Reg
}

// emitBlocks loads each value when it is first needed, runs the blocks, and delivers the outputs that they touched.
func emitBlocks(body *asm.Body, t templates, job task.Task, blocks []block, guarded bool) {
	e := &emitter{body: body, templates: t, task: job, bases: [maxWires]asm.Reg(slices.Repeat([]asm.Reg{asm.Array}, maxWires))}
	if job.Kind == task.Varsort && !guarded {
		e.pad()
	}
	// An input is stored over only after its last use as a stand-in.
	var lastUse [maxWires]int
	for i, b := range blocks {
		lastUse[b.low], lastUse[b.high] = i, i
		if b.form == reread {
			lastUse[b.standIn] = i
		}
	}
	leftovers := make([]asm.Reg, len(blocks))
	for i, b := range blocks {
		if guarded && !e.wires[b.high].Valid() {
			e.deliver(func(w int) bool { return lastUse[w] >= i })
			t.leaveIfShorter(body, int(b.high)+1)
		}
		leftovers[i] = e.exchange(b, leftovers)
		e.deliver(func(w int) bool { return lastUse[w] == i })
	}
}

// pad sends each value past the length to the stack, where it is the greatest that there is. So a varsort needs no branch.
// Fewer than two values need no sorting, so the first two go together, and their padding may be anything.
func (e *emitter) pad() {
	const together = 2
	e.templates.fillScratch(e.body, together, e.task.N)
	for w := together - 1; w < e.task.N; w++ {
		e.bases[w] = e.templates.arrayUnlessShorter(e.body, w+1)
	}
	e.bases[0] = e.bases[1]
}

func (e *emitter) exchange(b block, leftovers []asm.Reg) (leftover asm.Reg) {
	for _, w := range [2]uint8{b.low, b.high} {
		if file := b.form.file(); !e.wires[w].Valid() {
			e.wires[w] = e.templates.load(e.body, file, element(e.task.Type, e.bases[w], int(w)))
		} else if e.wires[w].File != file {
			e.wires[w] = e.templates.transfer(e.body, e.wires[w], file)
		}
	}
	x := exchange{form: b.form, first: e.wires[b.low], second: e.wires[b.high], lesser: b.lesser, keep: b.keep, drops: b.drops}
	if b.flipped {
		x.first, x.second = x.second, x.first
	}
	switch b.form {
	case stoodIn:
		x.standIn = asm.R(leftovers[b.standIn])
	case reread:
		x.standIn = element(e.task.Type, asm.Array, int(b.standIn))
	}
	e.wires[b.low], e.wires[b.high], leftover = e.templates.exchange(e.body, x)
	return leftover
}

// deliver stores or returns those of the outputs that are due.
func (e *emitter) deliver(due func(wire int) bool) {
	for i := range e.task.Outputs() {
		switch w := e.task.First() + i; {
		case !e.wires[w].Valid() || !due(w):
		case e.task.Kind == task.Median:
			e.body.Result = e.templates.result(e.body, e.wires[w])
		case e.task.InPlace():
			e.templates.store(e.body, e.wires[w], element(e.task.Type, e.bases[w], i))
		default:
			e.templates.store(e.body, e.wires[w], element(e.task.Type, asm.Second, i))
		}
	}
}
