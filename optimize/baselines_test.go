package optimize

import (
	"fmt"
	"testing"

	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/internal/testkit"
	"github.com/whittle/whittle/internal/toolchain"
	"github.com/whittle/whittle/task"
	"github.com/whittle/whittle/verifier"
)

// Large networks make compilers spill, and move the array's pointer about.
func TestEveryCompiledNetworkBecomesAProvedCandidate(t *testing.T) {
	cpu, err := bench.ParseCPU(amd64.ISA, "znver4")
	testkit.Must(t, err)
	for rules, sorts := range map[string][]task.Task{
		"scalar": {{N: 5, Type: task.U32}, {N: 16, Type: task.I64}}, "avx2": {{N: 14, Type: task.I32}}, "avx512": {{N: 12, Type: task.U32}, {N: 6, Type: task.I64}},
	} {
		for _, sort := range sorts {
			o := Options{Objective: env.Throughput, CPU: cpu, Z3: testkit.Find(t, toolchain.Z3), Compiler: testkit.Compiler(t)}
			o.Rules, err = env.ParseRules(amd64.ISA, rules, nil)
			testkit.Must(t, err)
			j := &job{runner: &runner{Options: o, dir: &rundir.Dir{}}, task: sort}
			testkit.Must(t, j.compileBaselines(t.Context()))
			testkit.Must(t, j.assignAll(j.candidates))
			if len(j.candidates) != len(bench.Rivals(o.Compiler)) {
				t.Errorf("%s under %s: only %d compilers gave a candidate", sort.Symbol(), rules, len(j.candidates))
			}
			for _, c := range j.candidates {
				if err := j.proveOne(t.Context(), c); err != nil || c.report.Verdict != verifier.Proved {
					t.Errorf("%s, %s: %+v, %v", sort.Symbol(), c.FoundBy, c.report, err)
				}
			}
		}
	}
}

func TestTheFrontKeepsTheWinnerAndEveryTradeOff(t *testing.T) {
	var all []*candidate
	for i, f := range [][4]float64{{20, 90, 8, 40}, {20, 90, 8.05, 40}, {30, 80, 9, 40}, {30, 95, 9, 41}, {40, 99, 12, 30}} {
		all = append(all, &candidate{Figures: rundir.Figures{
			FoundBy: fmt.Sprint(i), Length: int(f[0]), Bytes: int(f[1]), Throughput: &bench.Timing{Cycles: f[2]}, Latency: &bench.Timing{Cycles: f[3]},
		}})
	}
	var names string
	for _, c := range front(all) {
		names += c.FoundBy
	}
	if names != "024" {
		t.Errorf("the front is %s", names)
	}
}
