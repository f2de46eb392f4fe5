package optimize

import (
	"context"
	"fmt"
	"slices"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/parallel"
	"github.com/whittle/whittle/models"
)

const (
	layerBeamWidth = 1500
	placementWidth = 24
	keptPlacements = 3
	// The shares of the timeout at which the search for layers ends, and then their placing.
	layerShare, laneShare = 0.6, 0.9
)

// searchLanes finds shallow networks, and lays each out across lanes in every frame.
func (j *job) searchLanes(guide models.Backend) {
	config := j.config(j.task)
	if !config.HasLanes() && j.Objective != env.Latency || j.Search == PPO && j.BeamWidth == 0 {
		return
	}
	layerBudget, cancel := j.within(layerShare)
	defer cancel()
	networks := j.searchLayers(layerBudget, guide)
	budget, cancel := j.within(laneShare)
	defer cancel()
	var ends []env.Game
	for _, e := range networks {
		ends, j.candidates = append(ends, e.End), append(j.candidates, fromEpisode(e))
	}
	games := env.Placements(config, ends, j.Seed)
	j.report("placing lanes", fmt.Sprintf("%d networks in %d frames", len(ends), len(games)/max(1, len(ends))))
	placed, steps := make([][]*candidate, len(games)), make([]int, len(games))
	parallel.For(len(games), func(k int) {
		frames := len(games) / len(ends)
		network, frame := k/frames, k%frames // the best networks first, in case time runs out
		i := frame*len(ends) + network
		archive := &agent.Archive[env.Game]{Size: keptPlacements}
		if j.Search == Random && budget.Err() == nil {
			archive.Add(agent.Random(games[i], j.Seed, i, 1)...)
		} else {
			steps[i] = agent.Beam[env.Game]{Width: placementWidth, Exact: true}.Search(budget, games[i], archive)
		}
		for _, e := range archive.Episodes {
			c := fromEpisode(e)
			c.FoundBy, c.family = networks[network].FoundBy+", lanes placed by cost", fmt.Sprint(c.family, frame)
			if j.Search == Random {
				c.FoundBy = e.FoundBy
			}
			placed[i] = append(placed[i], c)
		}
	})
	for _, count := range steps {
		j.steps += count
	}
	j.candidates = append(j.candidates, slices.Concat(placed...)...)
}

// searchLayers returns the shallowest networks that it finds. With a guide it runs both beams:
// which network shuffles cheaply is hard to foresee, so variety pays.
func (j *job) searchLayers(budget context.Context, guide models.Backend) (found []agent.Episode[env.Game]) {
	game, count := env.NewLayers(j.config(j.task)), 64
	if j.task.N > 8 {
		count = 48
	}
	beams := []agent.Beam[env.Game]{{Width: layerBeamWidth}}
	if guide != nil {
		beams = slices.Insert(beams, 0, agent.Beam[env.Game]{Width: layerBeamWidth, Guide: guide})
	}
	if j.Timeout > 0 && j.Search != Random { // a quick one first, in case time runs out
		beams = slices.Insert(beams, 0, agent.Beam[env.Game]{Width: layerBeamWidth / 16, Guide: guide})
	}
	for _, beam := range beams {
		archive := &agent.Archive[env.Game]{Size: count}
		j.report("searching layers", fmt.Sprint("width ", beam.Width))
		if j.Search == Random {
			archive.Add(agent.Random(game, j.Seed, 0, randomPatience*randomBatch/4)...)
		} else {
			j.steps += beam.Search(budget, game, archive)
		}
		found = append(found, archive.Episodes...)
	}
	return found
}
