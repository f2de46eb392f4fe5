package optimize

import (
	"slices"
	"testing"

	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/testkit"
	"github.com/whittle/whittle/models"
)

func TestTheShippedPolicyTrainedOnTheMixAndOnNoHeldOutTask(t *testing.T) {
	c := mixCourse()
	_, names, _ := c.lesson(1, c.iterations)
	shipped, err := models.Shipped(env.Schema())
	testkit.Must(t, err)
	if want := slices.Compact(slices.Sorted(slices.Values(names))); !slices.Equal(shipped.Card.Tasks, want) {
		t.Errorf("its card lists %v, and the mix %v: run `make model`", shipped.Card.Tasks, want)
	}
	for _, held := range heldOut {
		if slices.Contains(names, held.Name()) {
			t.Errorf("the mix has %s", held.Name())
		}
	}
}

func TestAWinNeedsTheMarginAndNoLossBeyondTheNoise(t *testing.T) {
	of := func(first, second []float64) Evaluation {
		return Evaluation{Tasks: []Scores{{Seeds: first}, {Seeds: second}}}
	}
	stable := of([]float64{10, 10, 10}, []float64{9, 10, 11})
	for name, c := range map[string]struct {
		Evaluation
		wins bool
	}{
		"a clear gain":            {of([]float64{9, 9, 9}, []float64{9, 10, 11}), true},
		"under the margin":        {of([]float64{9.8, 9.8, 9.8}, []float64{9, 10, 11}), false},
		"a loss in the noise":     {of([]float64{8, 8, 8}, []float64{9.5, 10.5, 11.5}), true},
		"a loss beyond the noise": {of([]float64{10.5, 10.5, 10.5}, []float64{5, 5, 5}), false},
	} {
		if c.compareWith(stable, timingNoise); (c.Wins(0.02) == nil) != c.wins {
			t.Errorf("%s: %v", name, c.Wins(0.02))
		}
	}
}
