package optimize

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/asm/arm64"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/task"
)

// heldOut are the tasks that Evaluate plays. The mix has none of them, nor a mirror image, nor a varsort that holds sort7.
var heldOut = []task.Task{
	{Kind: task.Sort, N: 7, Type: task.I32}, {Kind: task.Median, N: 7, Type: task.I32},
	{Kind: task.Merge, N: 8, K: 3, Type: task.I32}, {Kind: task.Smallest, N: 8, K: 3, Type: task.I32},
}

// mixStages grow by the number of values. Each adds its tasks to those before it.
var mixStages = []struct {
	tasks      string
	iterations int
}{
	{"sort3,median3,merge1_2,varsort3", 10}, {"sort4,merge2_2,smallest2of4,varsort4", 20}, {"sort5,median5,merge2_3,smallest2of5,varsort5", 40},
	{"sort6,merge3_3,merge2_4,smallest3of6,varsort6", 60}, {"sort8,merge4_4,merge2_6,merge3_4,smallest2of8,smallest4of8,smallest3of7", 130},
	{"sort9,median9,merge4_5,smallest3of9", 100}, {"sort10,merge3_7,merge5_5,smallest4of10", 80}, {"sort11,median11,merge4_7", 50},
	{"sort13,median13,smallest4of12", 40}, {"sort16,median15,merge8_8,smallest4of16", 50}, {"", 120},
}

var mixSettings = []struct {
	isa        *asm.ISA
	rules, cpu string
	objective  env.Objective
}{
	{amd64.ISA, "alphadev", "skylake", env.Length}, {amd64.ISA, "scalar", "skylake", env.Length}, {amd64.ISA, "alphadev", "skylake", env.Length},
	{amd64.ISA, "scalar", "znver3", env.Throughput}, {amd64.ISA, "avx2", "skylake", env.Throughput}, {amd64.ISA, "avx2", "znver3", env.Latency},
	{amd64.ISA, "avx512", "icelake", env.Throughput}, {amd64.ISA, "avx512", "znver4", env.Throughput}, {amd64.ISA, "avx512", "icelake", env.Length},
	{amd64.ISA, "scalar", "skylake", env.Comparators}, {arm64.ISA, "scalar", "neoverse-n1", env.Length}, {arm64.ISA, "neon", "neoverse-v2", env.Throughput},
}

// must is for the names in this file, which a test parses.
func must[T any](value T, err error) T { // any: it only passes the value on
	if err != nil {
		panic(err)
	}
	return value
}

func mustRules(isa *asm.ISA, name string) env.Rules { return must(env.ParseRules(isa, name, nil)) }

func mixGames(list string) (games []env.Game, names []string) {
	if list == "" {
		return nil, nil
	}
	for _, t := range must(task.ParseList(list, []task.Type{task.I32})) {
		for _, s := range mixSettings {
			config := env.Config{Task: t, Rules: mustRules(s.isa, s.rules), Objective: s.objective, Costs: must(bench.ParseCPU(s.isa, s.cpu)).Costs}
			some := []env.Game{env.New(config)}
			if s.rules == "avx2" && t.Kind != task.Varsort {
				some = append(some, env.NewLayers(config))
			}
			if t.Kind == task.Sort { // they matter most
				some = slices.Repeat(some, 3)
			}
			games, names = append(games, some...), append(names, slices.Repeat([]string{t.Name()}, len(some))...)
		}
	}
	return games, names
}

// mixCourse plays every kind of task, under each set of rules of both ISAs, on the shipped cost tables. The last stage reviews them all.
func mixCourse() (c course[env.Game]) {
	for _, stage := range mixStages {
		c.iterations += stage.iterations
	}
	var games []env.Game
	var names []string
	built, end, newest := 0, 0, 0
	c.lesson = func(_ uint64, iteration int) (string, []string, agent.Lesson[env.Game]) {
		for ; iteration >= end && built < len(mixStages); built++ {
			added, own := mixGames(mixStages[built].tasks)
			games, names, end = append(games, added...), append(names, own...), end+mixStages[built].iterations
			newest = cmp.Or(len(added), len(games))
		}
		// Half of the episodes review, so that the last policy is still good at the first sizes.
		pick := func(rng *rand.Rand) int { return len(games) - 1 - rng.IntN([]int{newest, len(games)}[rng.IntN(2)]) }
		return fmt.Sprint("mix", built), names, agent.Lesson[env.Game]{Games: games, Pick: pick}
	}
	return c
}
