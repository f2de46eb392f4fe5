package bench

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// noiseFloor is the share by which two copies of one kernel may differ, from their places in memory alone.
const noiseFloor = 0.02

// Timing is the cost of one call, in core cycles. It includes the call and the loop around it.
type Timing struct {
	// Cycles is the median over the rounds.
	Cycles float64 `json:"cycles"`
	// Spread is half of the range between the quartiles.
	Spread float64 `json:"spread"`
}

// Differs reports whether two timings are further apart than the noise.
func (t Timing) Differs(other Timing) bool {
	return math.Abs(t.Cycles-other.Cycles) > max(t.Spread+other.Spread, noiseFloor*min(t.Cycles, other.Cycles))
}

func quantile(p float64, values []float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// summarize takes each subject's samples, round by round. A busy neighbour slows whole rounds,
// so each round is first scaled to the pace of the median one.
func summarize(samples [][]float64) []Timing {
	medians := make([]float64, len(samples))
	for i := range samples {
		medians[i] = quantile(0.5, samples[i])
	}
	for round := 0; len(samples) > 2 && round < len(samples[0]); round++ {
		paces := make([]float64, len(samples))
		for i := range samples {
			paces[i] = samples[i][round] / medians[i]
		}
		for i, pace := 0, quantile(0.5, paces); i < len(samples); i++ {
			samples[i][round] /= pace
		}
	}
	timings := make([]Timing, len(samples))
	for i, s := range samples {
		timings[i] = Timing{Cycles: quantile(0.5, s), Spread: (quantile(0.75, s) - quantile(0.25, s)) / 2}
	}
	return timings
}

// RankCorrelation is Spearman's coefficient. It is NaN if either list is all one value.
func RankCorrelation(a, b []float64) float64 {
	ranks := func(values []float64) []float64 {
		sorted, out := slices.Sorted(slices.Values(values)), make([]float64, len(values))
		for i, v := range values {
			first, _ := slices.BinarySearch(sorted, v)
			past, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
			out[i] = float64(first+past) / 2
		}
		return out
	}
	return stat.Correlation(ranks(a), ranks(b), nil)
}
