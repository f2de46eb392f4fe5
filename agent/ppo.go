package agent

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/whittle/whittle/internal/observe"
	"github.com/whittle/whittle/internal/parallel"
	"github.com/whittle/whittle/models"
)

// The recipe. Episodes are short and always end, so there is no discount.
const (
	batchSteps    = 1024
	epochs        = 3
	minibatchSize = 128
	gaeLambda     = 0.95
	clipRange     = 0.2
	learningRate  = 2e-3
	maxGradNorm   = 1
	logitDecay    = 1e-3

	// The entropy bonus is steered to hold entropy at this share of its maximum. With a fixed
	// bonus, the policy learns "never pay for a copy" on sort3 and stops exploring.
	entropyTarget   = 0.6
	entropySteering = 1.5
	firstBonus      = 0.05
	minBonus        = 1e-3
	maxBonus        = 1
)

// PPO is proximal policy optimization. Its exported numbers are all that a checkpoint must add to the back end's.
type PPO[E Env[E]] struct {
	Backend models.Backend `json:"-"`
	Seed    uint64         `json:"seed"`

	Iterations   int     `json:"iterations"`
	Steps        int     `json:"steps"`
	EntropyBonus float64 `json:"entropy_bonus"`
}

// Lesson says what one iteration plays.
type Lesson[E Env[E]] struct {
	// Games are the starts. Pick chooses one for each episode, by index; nil means the first.
	Games []E
	Pick  func(rng *rand.Rand) int
	// FreezeValue leaves the value network as it is.
	FreezeValue bool
	// Correct, if set, returns the timing reward of a finished game.
	Correct func(end E) float64
}

// Iteration is what one round of play and learning gave.
type Iteration[E Env[E]] struct {
	models.Stats
	ExplainedVariance float64
	// Episodes lists, for each game of the lesson, those that were played from it.
	Episodes [][]Episode[E]
}

// stream is the play of one rollout.
type stream[E Env[E]] struct {
	samples  []models.Sample
	episodes []Episode[E]
	games    []int
}

// Explore raises the entropy bonus to its most, from where it is steered down. Actions that mirror
// each other hold entropy up by themselves, so steering alone would never undo an easier game's habits.
func (p *PPO[E]) Explore() { p.EntropyBonus = maxBonus }

// Iterate plays one batch with the current policy, and learns from it.
func (p *PPO[E]) Iterate(lesson Lesson[E]) (Iteration[E], error) {
	var streams [rollouts]stream[E]
	parallel.For(rollouts, func(i int) {
		for rng := streamRNG(p.Seed, p.Iterations, i); len(streams[i].samples) < batchSteps/rollouts; {
			p.collect(&streams[i], lesson, rng)
		}
	})
	result := Iteration[E]{Episodes: make([][]Episode[E], len(lesson.Games))}
	var samples []models.Sample
	for _, s := range streams {
		samples = append(samples, s.samples...)
		for i, game := range s.games {
			result.Episodes[game] = append(result.Episodes[game], s.episodes[i])
		}
	}
	result.ExplainedVariance = normalizeAdvantages(samples)

	if p.EntropyBonus == 0 {
		p.EntropyBonus = firstBonus
	}
	loss := models.Loss{Clip: clipRange, Entropy: float32(p.EntropyBonus), Value: 1, LogitDecay: logitDecay, LearningRate: learningRate, MaxGradNorm: maxGradNorm}
	if lesson.FreezeValue {
		loss.Value = 0
	}
	var err error
	if result.Stats, err = p.Backend.Update(minibatches(samples, streamRNG(p.Seed, p.Iterations, rollouts)), loss); err != nil {
		return result, err
	}
	if result.MaxEntropy > 0 && !lesson.FreezeValue {
		shortfall := entropyTarget - result.Entropy/result.MaxEntropy
		p.EntropyBonus = min(max(p.EntropyBonus*math.Exp(entropySteering*shortfall), minBonus), maxBonus)
	}
	p.Iterations++
	p.Steps += len(samples)
	return result, nil
}

// collect plays one episode, and adds its steps with their generalized advantage estimates.
func (p *PPO[E]) collect(s *stream[E], lesson Lesson[E], rng *rand.Rand) {
	game := 0
	if lesson.Pick != nil {
		game = lesson.Pick(rng)
	}
	first := len(s.samples)
	var states [][]float32
	var rewards []float32
	e := play(lesson.Games[game], "ppo", func(state E) int {
		o := state.Observe()
		logProbs := p.Backend.Score([]observe.Observation{o})[0]
		action := sample(logProbs, rng)
		s.samples = append(s.samples, models.Sample{Observation: o, Action: action, LogProb: logProbs[action]})
		states = append(states, o.State)
		return action
	}, func(r observe.Reward) { rewards = append(rewards, float32(r.Total())) })
	if lesson.Correct != nil && e.Status == observe.Finished {
		e.Reward.Timing = lesson.Correct(e.End)
		rewards[len(rewards)-1] += float32(e.Reward.Timing)
	}
	estimateAdvantages(s.samples[first:], rewards, p.Backend.Value(states))
	s.episodes, s.games = append(s.episodes, e), append(s.games, game)
}

// estimateAdvantages is GAE. A game that is cut off pays a penalty and is over, so nothing is bootstrapped.
func estimateAdvantages(samples []models.Sample, rewards, values []float32) {
	var advantage, nextValue float32
	for t := range slices.Backward(samples) {
		advantage = rewards[t] + nextValue - values[t] + gaeLambda*advantage
		samples[t].Advantage, samples[t].Return = advantage, advantage+values[t]
		nextValue = values[t]
	}
}

func sample(logProbs []float32, rng *rand.Rand) int {
	left := rng.Float64()
	for action, logProb := range logProbs {
		if left -= math.Exp(float64(logProb)); left < 0 {
			return action
		}
	}
	return len(logProbs) - 1
}

// normalizeAdvantages also returns the share of the returns' variance that the value network explains.
func normalizeAdvantages(samples []models.Sample) (explained float64) {
	moments := func(of func(*models.Sample) float32) (mean, variance float64) {
		for i := range samples {
			x := float64(of(&samples[i]))
			mean, variance = mean+x/float64(len(samples)), variance+x*x/float64(len(samples))
		}
		return mean, max(variance-mean*mean, 0) + 1e-6
	}
	mean, variance := moments(func(s *models.Sample) float32 { return s.Advantage })
	_, returns := moments(func(s *models.Sample) float32 { return s.Return })
	for i := range samples {
		samples[i].Advantage = float32((float64(samples[i].Advantage) - mean) / math.Sqrt(variance))
	}
	return 1 - variance/returns
}

func minibatches(samples []models.Sample, rng *rand.Rand) (batches [][]models.Sample) {
	count := max(1, len(samples)/minibatchSize)
	for range epochs {
		shuffled := slices.Clone(samples)
		rng.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for i := range count {
			batches = append(batches, shuffled[i*len(samples)/count:(i+1)*len(samples)/count])
		}
	}
	return batches
}
