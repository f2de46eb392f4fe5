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

// loopSource gives each kernel calling loops of its own. A shared loop would call through a
// pointer, and the cost of predicting that would hide the differences between small kernels.
// The loop is unrolled for the same reason.
func loopSource(t task.Task, symbols []string) string {
	var b strings.Builder
	b.WriteString("\t.text\n")
	for i, symbol := range symbols {
		for _, mode := range []Mode{Throughput, Latency} {
			advance := fmt.Sprintf("\tadd $%d, %%rbx\n", t.Bytes())
			if mode == Latency {
				advance = awaitOutput(t)
			}
			fmt.Fprintf(&b, `	.globl %[1]s
	.p2align 6
%[1]s:
	push %%rbx
	push %%rbp
	push %%r12
	mov %%rdi, %%rbx
	mov %%rsi, %%rbp
	xor %%r12d, %%r12d
	.p2align 6
1:	.rept 4
	mov %%rbx, %%rdi
	call "%[2]s"
%[3]s	dec %%rbp
	jz 2f
	.endr
	jmp 1b
2:	pop %%r12
	pop %%rbp
	pop %%rbx
	ret
`, loopName(mode, i), symbol, advance)
		}
	}
	return b.String() + "\t.section .note.GNU-stack,\"\",@progbits\n"
}

// awaitOutput makes the next array's address depend on every value of this one.
func awaitOutput(t task.Task) string {
	chains := []string{"%eax", "%ecx", "%edx", "%esi"}[:min(t.N, 4)]
	var b strings.Builder
	for i := range t.N {
		verb := map[bool]string{true: "mov", false: "or"}[i < len(chains)]
		fmt.Fprintf(&b, "\t%s %d(%%rbx), %s\n", verb, i*t.Type.Bytes(), chains[i%len(chains)])
	}
	for ; len(chains) > 1; chains = append(chains[2:], chains[0]) {
		fmt.Fprintf(&b, "\tor %s, %s\n", chains[1], chains[0])
	}
	fmt.Fprintf(&b, "\tand %s, %%r12d\n\tlea %d(%%rbx,%%r12), %%rbx\n", chains[0], t.Bytes())
	return b.String()
}
