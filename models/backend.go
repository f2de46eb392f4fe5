package models

import (
	"math"
	"slices"
	"sync"

	"github.com/whittle/whittle/internal/observe"
	"github.com/whittle/whittle/internal/parallel"
)

const (
	// logitBound keeps every action possible. Unbounded, the policy collapses on the small sorts.
	logitBound = 3
	// valueScale lets outputs near one stand for returns of tens of comparators.
	valueScale = 8
	// shards is fixed, and they are summed in order, so that the number of cores changes nothing.
	shards = 8
)

// goBackend computes on the CPU.
type goBackend struct {
	state         *Checkpoint
	policy, value mlp
	gradients     [shards][]float32
}

var passes = sync.Pool{New: func() any { return new(pass) }} // any: sync.Pool asks for it

// NewBackend returns the CPU back end, starting from a copy of the checkpoint.
func NewBackend(from *Checkpoint) Backend {
	b := &goBackend{state: from.clone()}
	b.policy, b.value = b.state.view(b.state.weights)
	return b
}

func (b *goBackend) Checkpoint() *Checkpoint { return b.state.clone() }

// addRows appends the policy's input for each action: the state's features, then the action's.
func (b *goBackend) addRows(p *pass, o *observe.Observation) {
	for action := range slices.Chunk(o.Actions, b.state.Schema.Action) {
		p.x = append(append(p.x, o.State...), action...)
	}
}

func (b *goBackend) Score(batch []observe.Observation) [][]float32 {
	p := passes.Get().(*pass)
	defer passes.Put(p)
	scores := make([][]float32, len(batch))
	for i := range batch {
		p.x = p.x[:0]
		b.addRows(p, &batch[i])
		scores[i] = make([]float32, batch[i].Count())
		logSoftmax(scores[i], nil, b.policy.forward(p))
	}
	return scores
}

func (b *goBackend) Value(states [][]float32) []float32 {
	p := passes.Get().(*pass)
	defer passes.Put(p)
	p.x = p.x[:0]
	for _, state := range states {
		p.x = append(p.x, state...)
	}
	values := slices.Clone(b.value.forward(p))
	for i := range values {
		values[i] *= valueScale
	}
	return values
}

func (b *goBackend) Update(minibatches [][]Sample, loss Loss) (Stats, error) {
	before := b.state.clone()
	var mean Stats
	for _, samples := range minibatches {
		gradient, stats := b.gradient(samples, loss)
		if sum := stats.total + float64(dot(gradient, gradient)); math.IsNaN(sum) || math.IsInf(sum, 0) {
			b.state = before
			b.policy, b.value = b.state.view(b.state.weights)
			return mean, ErrNotFinite
		}
		b.adam(gradient, loss)
		mean.add(stats, 1/float64(len(minibatches)))
	}
	return mean, nil
}

// gradient returns the gradient of the mean loss. It is valid until the next call.
func (b *goBackend) gradient(samples []Sample, loss Loss) ([]float32, Stats) {
	var stats [shards]Stats
	parallel.For(shards, func(i int) {
		b.gradients[i] = resize(b.gradients[i], len(b.state.weights))
		clear(b.gradients[i])
		stats[i] = b.addGradient(b.gradients[i], samples[i*len(samples)/shards:(i+1)*len(samples)/shards], loss, 1/float32(len(samples)))
	})
	for i := 1; i < shards; i++ {
		addScaled(b.gradients[0], 1, b.gradients[i])
		stats[0].add(stats[i], 1)
	}
	return b.gradients[0], stats[0]
}

// adam takes one step. Each network's gradient is clipped by itself, so that neither drowns the other.
func (b *goBackend) adam(gradient []float32, loss Loss) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-6
	s := b.state
	s.updates++
	rate := loss.LearningRate * float32(math.Sqrt(1-math.Pow(beta2, float64(s.updates)))/(1-math.Pow(beta1, float64(s.updates))))
	split := mlpSize(b.policy.inputs)
	parts := [][2]int{{0, split}, {split, len(gradient)}}
	if loss.Value == 0 {
		parts = parts[:1]
	}
	for _, part := range parts {
		g := gradient[part[0]:part[1]]
		scale := min(1, loss.MaxGradNorm/(float32(math.Sqrt(float64(dot(g, g))))+epsilon))
		for i := part[0]; i < part[1]; i++ {
			d := gradient[i] * scale
			s.mean[i] = flushTiny(beta1*s.mean[i] + (1-beta1)*d)
			s.variance[i] = flushTiny(beta2*s.variance[i] + (1-beta2)*d*d)
			s.weights[i] -= rate * s.mean[i] / (float32(math.Sqrt(float64(s.variance[i]))) + epsilon)
		}
	}
}

// flushTiny keeps the moments of idle weights from decaying into denormals, which are slow.
func flushTiny(x float32) float32 {
	if x*x == 0 {
		return 0
	}
	return x
}
