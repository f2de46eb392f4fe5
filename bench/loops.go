package bench

import (
	"fmt"
	"strings"

	"github.com/whittle/whittle/task"
)

// Mode is what a timing measures.
type Mode string

// The modes.
const (
	// Throughput is cycles per call on independent arrays.
	Throughput Mode = "throughput"
	// Latency is cycles per call when each call must wait for every value of the one before.
	Latency Mode = "latency"
)

func loopName(mode Mode, symbol int) string { return fmt.Sprintf("whittle_%s_%d", mode, symbol) }

// caller is how one ISA calls a kernel on record after record.
type caller struct {
	// loop takes the text of a call, and that of moving on to the next record. Its arguments are the records and their count.
	loop string
	// call keeps a result in the record.
	call func(t task.Task, symbol string) string
	// advance takes the bytes of a record. await also makes the next one's address depend on every output of this one.
	advance string
	await   func(t task.Task) string
}

var callers = map[string]caller{"amd64": {x86Loop, x86Call, "\tadd $%d, %%rbx\n", x86Await}, "arm64": {armLoop, armCall, "\tadd x19, x19, #%d\n", armAwait}}

// loopSource gives each kernel calling loops of its own. A shared loop would call through a
// pointer, and the cost of predicting that would hide the differences between small kernels.
// The loop is unrolled for the same reason.
func loopSource(isa string, t task.Task, symbols []string) (string, error) {
	var b strings.Builder
	b.WriteString("\t.text\n")
	c := callers[isa]
	for i, symbol := range symbols {
		if strings.ContainsAny(symbol, "\"\\\r\n@") {
			return "", fmt.Errorf("the symbol %q cannot be called from assembly: rename it", symbol)
		}
		for _, mode := range []Mode{Throughput, Latency} {
			advance := fmt.Sprintf(c.advance, recordBytes(t))
			if mode == Latency {
				advance = c.await(t)
			}
			fmt.Fprintf(&b, "\t.globl %s\n\t.type %[1]s, %%function\n\t.p2align 6\n%[1]s:%s\t.size %[1]s, .-%[1]s\n", loopName(mode, i), fmt.Sprintf(c.loop, c.call(t, symbol), advance))
		}
	}
	return b.String() + "\t.section .note.GNU-stack,\"\",%progbits\n", nil
}
