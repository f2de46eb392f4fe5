package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/internal/contest"
	"github.com/whittle/whittle/internal/summary"
)

func benchCommand() *cobra.Command {
	var f fileFlags
	var seed uint64
	cmd := &cobra.Command{
		Use:     "bench FILE... --task TASK",
		Short:   "Prove files, and time them beside the compiled network. It executes them",
		Example: "  whittle bench mine.s theirs.c --task sort3",
		Args:    needArgs("the files", "mine.s theirs.c --task sort3"),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, loader, v, err := f.setUp()
			if err != nil {
				return err
			}
			report, err := contest.Contest{Task: t, Symbol: f.symbol, Loader: loader, Verifier: v, Seed: seed}.Run(cmd.Context(), args)
			if err == nil && f.json {
				err = printJSON(report)
			} else if err == nil {
				err = printContest(report)
			}
			return cmp.Or(err, worstOf(report))
		},
	}
	f.register(cmd)
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the random seed")
	return cmd
}

func worstOf(report contest.Report) error {
	for _, worst := range []struct {
		status contest.Status
		code   exitCode
	}{{contest.Failed, exitBadInput}, {contest.Wrong, exitRefuted}, {contest.Unproved, exitUnknown}} {
		if slices.ContainsFunc(report.Entries, func(e *contest.Entry) bool { return e.Status == worst.status }) {
			return worst.code
		}
	}
	return nil
}

func printContest(report contest.Report) error {
	timed := slices.DeleteFunc(slices.Clone(report.Entries), func(e *contest.Entry) bool { return e.Times == nil })
	slices.SortStableFunc(timed, func(a, b *contest.Entry) int { return cmp.Compare(uint(a.Rank-1), uint(b.Rank-1)) })
	if len(timed) > 0 {
		fmt.Printf("%s on %s, measured on %s, in cycles per call.\n\n", report.Task, report.Type, report.CPU)
		if err := printTimes(timed); err != nil {
			return err
		}
		fmt.Printf("\nx is the speed-up over the faster baseline, and ~ marks one within the noise. Times include the call, which alone takes %.1f.\n", report.EmptyCall.Cycles)
		if mca := timed[len(timed)-1].MCA; mca != nil {
			fmt.Printf("llvm-mca's figures are estimates for %s, without the call.\n", mca.CPU)
		}
	}
	for _, e := range report.Entries {
		if e.TiedWith != nil {
			fmt.Printf("%s: within the noise of %s\n", e.Name, strings.Join(e.TiedWith, ", "))
		}
		if e.Message != "" {
			fmt.Printf("%s: %s: %s\n", e.Name, e.Status, e.Message)
		}
	}
	return nil
}

func printTimes(timed []*contest.Entry) error {
	rows := [][]string{{"rank", "kernel", "status", "length", "bytes", "llvm-mca", "input", "throughput", "x", "latency", "x"}}
	for _, e := range timed {
		row := []string{"", e.Name, string(e.Status), fmt.Sprint(e.Length), fmt.Sprint(e.Bytes), ""}
		if e.Rank > 0 {
			row[0] = fmt.Sprint(e.Rank)
		}
		if e.MCA != nil {
			row[5] = fmt.Sprintf("%.1f", e.MCA.Cycles)
		}
		for _, order := range contest.Orders {
			row = append(row, string(order))
			for _, mode := range []bench.Mode{bench.Throughput, bench.Latency} {
				figure := e.Times[order][mode]
				row = append(row, summary.Cycles(&figure.Timing), fmt.Sprintf("%.2f%s", figure.Speedup, map[bool]string{true: "~"}[figure.WithinNoise]))
			}
			rows, row = append(rows, row), make([]string, 6)
		}
	}
	return printTable(os.Stdout, rows)
}
