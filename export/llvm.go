package export

import (
	"context"
	"fmt"
	"strings"

	"github.com/whittle/whittle/internal/provenance"
)

// LLVMNetwork is the routine's comparators in LLVM IR. Its pointers are typed, which LLVM 14 needs and later ones still read.
func (e *exporter) LLVMNetwork(r *routine) string {
	of := r.Task.Type
	var b strings.Builder
	wires := make([]string, r.Task.N)
	for i := range wires {
		wires[i] = fmt.Sprintf("%%in%d", i)
		fmt.Fprintf(&b, "  %%at%d = getelementptr inbounds i%d, i%[2]d* %%a, i64 %[1]d\n  %[3]s = load i%[2]d, i%[2]d* %%at%[1]d, align %[4]d\n", i, of.Bits, wires[i], of.Bytes())
	}
	for k, p := range r.network {
		x, y := wires[p[0]], wires[p[1]]
		for side, which := range []string{"min", "max"} {
			wires[p[side]] = fmt.Sprintf("%%%s%d", which, k)
			fmt.Fprintf(&b, "  %s = call i%d %s(i%[2]d %[4]s, i%[2]d %[5]s)\n", wires[p[side]], of.Bits, intrinsic(r, which), x, y)
		}
	}
	for i, wire := range wires {
		fmt.Fprintf(&b, "  store i%d %s, i%[1]d* %%at%[3]d, align %[4]d\n", of.Bits, wire, i, of.Bytes())
	}
	return b.String()
}

func intrinsic(r *routine, which string) string {
	return fmt.Sprintf("@llvm.%s%s.i%d", map[bool]string{true: "s", false: "u"}[r.Task.Type.Signed], which, r.Task.Type.Bits)
}

// Intrinsics declares each intrinsic once.
func (e *exporter) Intrinsics() (declarations string) {
	for _, r := range e.Routines {
		for _, which := range []string{"min", "max"} {
			if line := fmt.Sprintf("declare i%d %s(i%[1]d, i%[1]d)\n", r.Task.Type.Bits, intrinsic(r, which)); !strings.Contains(declarations, line) {
				declarations += line
			}
		}
	}
	return declarations
}

func (e *exporter) llvm(context.Context) error {
	notice := e.notice("Each function is the comparator network of a proved kernel, checked on every input of zeros and ones.",
		"Tested, not proved: this IR, and the machine code that LLVM makes of it. It needs no CPU feature.")
	declarations, err := e.render("c_header")
	if err != nil {
		return err
	}
	e.bundle.files[e.Stem()+".h"] = []byte(provenance.Header(notice, e.Stem()+"_h", declarations))
	return e.add(e.Stem()+".ll", lineComment(";", notice), "llvm")
}
