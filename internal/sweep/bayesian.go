package sweep

import (
	"cmp"
	"math"
	oldrand "math/rand"
	"math/rand/v2"
	"slices"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/tpe"
)

// TPE's work grows with its history, so it sees only the best trials and the latest.
const remembered, alwaysRemembered = 200, 25

func forget(pool []member) []member {
	if len(pool) <= remembered {
		return pool
	}
	best := slices.SortedStableFunc(slices.Values(pool), func(a, b member) int { return cmp.Compare(a.costs[0], b.costs[0]) })[:alwaysRemembered]
	oldest := slices.IndexFunc(pool, func(m member) bool {
		return !slices.ContainsFunc(best, func(b member) bool { return b.number == m.number })
	})
	return slices.Delete(pool, oldest, oldest+1)
}

// parzen asks goptuna's TPE. Its study is only in memory, where nothing fails; if something did, the place would stay a random one.
func (s *solver) parzen(rng *rand.Rand) []float64 {
	places := randomPlaces(rng, len(s.Parameters))
	study, err := goptuna.CreateStudy("sweep", goptuna.StudyOptionLogger(nil))
	for i := 0; i < len(s.pool) && err == nil; i++ {
		m := s.pool[i]
		trial := goptuna.FrozenTrial{State: goptuna.TrialStateComplete, Value: min(m.costs[0], math.MaxFloat64), InternalParams: map[string]float64{}}
		for k, p := range s.Parameters {
			if trial.InternalParams[p.Name] = m.places[k]; p.Choices != nil {
				trial.InternalParams[p.Name] = math.Floor(m.places[k] * p.size())
			}
		}
		_, err = study.Storage.CloneTrial(study.ID, trial)
	}
	oldrand.Seed(rng.Int64()) //nolint:staticcheck // goptuna draws from the global source too; go.mod lets this seed it
	sampler := tpe.NewSampler(tpe.SamplerOptionSeed(rng.Int64()))
	for i := 0; i < len(places) && err == nil; i++ {
		var drawn float64
		if p := s.Parameters[i]; p.Choices == nil {
			drawn, err = sampler.Sample(study, goptuna.FrozenTrial{}, p.Name, goptuna.UniformDistribution{Low: 0, High: 1})
		} else {
			drawn, err = sampler.Sample(study, goptuna.FrozenTrial{}, p.Name, goptuna.CategoricalDistribution{Choices: make([]string, len(p.Choices))})
			drawn = (drawn + 0.5) / p.size()
		}
		if err == nil {
			places[i] = drawn
		}
	}
	return places
}
