package models

import (
	"math"
	"slices"
)

// logSoftmax turns raw outputs into log probabilities, through the bound on the logits.
// If slopes is not nil, it receives the bound's derivative.
func logSoftmax(logProbs, slopes, raw []float32) {
	var sum float64
	for i, z := range raw {
		squashed := 1 - 2/(1+math.Exp(2*float64(z)/logitBound)) // tanh
		logProbs[i] = float32(logitBound * squashed)
		sum += math.Exp(logitBound * squashed)
		if slopes != nil {
			slopes[i] = float32(1 - squashed*squashed)
		}
	}
	for i, total := 0, float32(math.Log(sum)); i < len(raw); i++ {
		logProbs[i] -= total
	}
}

// addGradient adds weight times the gradient of each sample's loss:
//
//	-min(r*A, clip(r)*A) - Entropy*H + LogitDecay*mean(z*z) + Value*(V-R)^2/2
//
// where r is the ratio of the action's new probability to its old one, and z are the raw outputs.
func (b *goBackend) addGradient(gradient []float32, samples []Sample, loss Loss, weight float32) (stats Stats) {
	const rowsPerPass = 256 // so that the activations stay in cache
	into := b.state.view(gradient)
	p := passes.Get().(*pass)
	defer passes.Put(p)
	var outputs, logProbs, slopes []float32
	for rest := samples; len(rest) > 0; {
		taken := 0
		for p.x = p.x[:0]; taken < len(rest) && len(p.x) < rowsPerPass*b.policy.inputs; taken++ {
			b.addRows(p, &rest[taken].Observation)
		}
		raw := b.policy.forward(p)
		outputs = resize(outputs, len(raw))
		at := 0
		for i := range rest[:taken] {
			count := rest[i].Count()
			logProbs, slopes = resize(logProbs, count), resize(slopes, count)
			logSoftmax(logProbs, slopes, raw[at:at+count])
			stats.add(policyLoss(&rest[i], loss, weight, raw[at:at+count], logProbs, slopes, outputs[at:at+count]), float64(weight))
			at += count
		}
		b.policy.backward(p, outputs, &into.policy)
		rest = rest[taken:]
	}

	p.x = p.x[:0]
	for i := range samples {
		p.x = append(p.x, samples[i].State...)
	}
	outputs = slices.Clone(b.value.forward(p))
	for i, v := range outputs {
		miss := v*valueScale - samples[i].Return
		outputs[i] = weight * loss.Value * miss * valueScale
		half := float64(miss*miss) / 2
		stats.add(Stats{ValueLoss: half, total: float64(loss.Value) * half}, float64(weight))
	}
	b.value.backward(p, outputs, &into.value)
	return stats
}

// policyLoss writes to gradient the weighted derivative of one sample's loss by the raw outputs.
func policyLoss(s *Sample, loss Loss, weight float32, raw, logProbs, slopes, gradient []float32) Stats {
	var entropy float32
	probs := gradient // until each is overwritten
	for i, logProb := range logProbs {
		probs[i] = float32(math.Exp(float64(logProb)))
		entropy -= probs[i] * logProb
	}
	logRatio := logProbs[s.Action] - s.LogProb
	ratio := float32(math.Exp(float64(logRatio)))
	bounded := min(max(ratio, 1-loss.Clip), 1+loss.Clip)
	push := ratio * s.Advantage
	stats := Stats{
		PolicyLoss: -float64(min(push, bounded*s.Advantage)), KL: float64(ratio - 1 - logRatio),
		Entropy: float64(entropy), MaxEntropy: math.Log(float64(len(raw))),
	}
	if bounded != ratio {
		stats.ClipFraction = 1
	}
	if bounded*s.Advantage < push {
		push = 0
	}
	decay := loss.LogitDecay / float32(len(raw))
	stats.total = stats.PolicyLoss - float64(loss.Entropy*entropy)
	for i, z := range raw {
		byLogit := probs[i] * (push + loss.Entropy*(logProbs[i]+entropy))
		if i == s.Action {
			byLogit -= push
		}
		gradient[i] = weight * (byLogit*slopes[i] + 2*decay*z)
		stats.total += float64(decay * z * z)
	}
	return stats
}
