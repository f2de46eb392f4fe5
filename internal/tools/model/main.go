// Command model trains the policy that is built into Whittle, and writes it to the given file.
// It needs no outside tool, and gives the same file on any machine with FMA.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/isas"
	"github.com/whittle/whittle/internal/synth"
	"github.com/whittle/whittle/models"
	"github.com/whittle/whittle/task"
)

const seed = 1

// stages leaves out sort7, so that one size stays unseen.
var stages = []struct{ n, iterations int }{{3, 10}, {4, 20}, {5, 40}, {6, 60}, {8, 120}, {9, 80}, {10, 80}, {11, 60}, {13, 60}, {16, 90}}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: model block|instruction FILE")
	}
	if err := map[string]func(string) error{"block": train, "instruction": trainInstructions}[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func trainInstructions(path string) error {
	var all []env.Rules
	for _, name := range []string{"amd64 avx2", "arm64 scalar", "amd64 scalar", "amd64 avx2"} {
		isa, err := isas.Parse(strings.Fields(name)[0])
		if err != nil {
			return err
		}
		rules, err := env.ParseRules(isa, strings.Fields(name)[1], nil)
		if all = append(all, rules); err != nil {
			return err
		}
	}
	ppo := agent.PPO[env.Instructions]{Backend: models.NewBackend(models.Random(env.InstructionSchema(), seed)), Seed: seed}
	for catalogs := synth.Catalogs(all...); ppo.Iterations < synth.CourseIterations; {
		if _, err := synth.Teach(&ppo, catalogs); err != nil {
			return err
		}
	}
	return save(path, ppo.Backend)
}

// gamesOf lists the games of one size: every set of rules, for length and for speed on shipped cost tables.
func gamesOf(n int) (games []env.Game, err error) {
	for _, setting := range []struct {
		rules, cpu string
		objective  env.Objective
	}{
		{"alphadev", "skylake", env.Length}, {"scalar", "skylake", env.Length}, {"alphadev", "skylake", env.Length},
		{"scalar", "znver3", env.Throughput}, {"avx2", "skylake", env.Throughput}, {"avx2", "znver3", env.Latency},
		{"avx512", "icelake", env.Throughput}, {"avx512", "znver4", env.Throughput}, {"avx512", "icelake", env.Length},
		{"scalar", "skylake", env.Comparators},
	} {
		cpu, err := bench.ParseCPU(amd64.ISA, setting.cpu)
		if err != nil {
			return nil, err
		}
		rules, err := env.ParseRules(amd64.ISA, setting.rules, nil)
		if err != nil {
			return nil, err
		}
		config := env.Config{Task: task.Task{N: n, Type: task.I32}, Rules: rules, Objective: setting.objective, Costs: cpu.Costs}
		if games = append(games, env.New(config)); setting.rules == "avx2" {
			games = append(games, env.NewLayers(config))
		}
	}
	return games, nil
}

func train(path string) error {
	ppo := agent.PPO[env.Game]{Backend: models.NewBackend(models.Random(env.Schema(), seed)), Seed: seed}
	var games []env.Game
	for _, stage := range stages {
		added, err := gamesOf(stage.n)
		if err != nil {
			return err
		}
		games = append(games, added...)
		// Half of the episodes review, so that the last policy is still good at the first sizes.
		pick := func(rng *rand.Rand) int { return len(games) - 1 - rng.IntN([]int{len(added), len(games)}[rng.IntN(2)]) }
		for range stage.iterations {
			if _, err := ppo.Iterate(agent.Lesson[env.Game]{Games: games, Pick: pick}); err != nil {
				return err
			}
		}
		fmt.Printf("sort%d: %d steps\n", stage.n, ppo.Steps)
	}
	return save(path, ppo.Backend)
}

func save(path string, backend models.Backend) error {
	data, err := backend.Checkpoint().Encode()
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o644)
}
