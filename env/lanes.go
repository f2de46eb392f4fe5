package env

import (
	"encoding/binary"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
	"github.com/whittle/whittle/task"
)

// Placements returns, frame by frame, a game that lays out each finished game of layers across lanes.
// It returns none if the rules have no lanes.
func Placements(c Config, networks []Game, seed uint64) []Game {
	if !c.HasLanes() {
		return nil
	}
	if t, narrow := c.pricer().templates.(bankTemplates); narrow {
		return bankPlacements(c, t, networks, seed)
	}
	return widePlacements(c, c.pricer().templates.(wideTemplates), networks, seed)
}

// HasLanes reports whether the rules can hold several values in one register, and the objective may gain by it.
func (c Config) HasLanes() bool {
	widths, _ := c.pricer().templates.(laneTemplates).laneWidths()
	return len(widths) > 0 && c.Objective != Comparators && c.Task.Kind != task.Varsort
}

// knowledge is the part of a graph that placing needs.
type knowledge struct {
	open [maxWires]uint16
	dead uint16
}

// knowledgeOf has, for each network, what is known before each layer and after the last.
func knowledgeOf(t task.Task, networks []Game) (all [][]knowledge) {
	for _, network := range networks {
		g := newGraph(t, false)
		known := []knowledge{{g.open, g.dead}}
		for _, layer := range network.(*layerGame).closed {
			g = g.after(layer...)
			known = append(known, knowledge{g.open, g.dead})
		}
		all = append(all, known)
	}
	return all
}

// weigh is the objective's cost of what a template emits on two registers.
func (p pricer) weigh(bits int, emit func(b *asm.Body, x, y asm.Reg)) (price, float32) {
	cost := p.emitted(func(b *asm.Body) { emit(b, b.NewReg(asm.Vector, bits), b.NewReg(asm.Vector, bits)) })
	return cost, float32(p.cost(cost.load(), float64(cost.latency)))
}

func (p pricer) priceShuffles(t laneTemplates, bits int) []*shuffle {
	all := t.shuffles(bits)
	for _, s := range all {
		s.price, s.weight = p.weigh(bits, func(b *asm.Body, x, y asm.Reg) { t.shuffle(b, hop{shuffle: s}, [2]asm.Reg{x, y}) })
	}
	return all
}

// laneMachine runs one instruction on registers whose lanes hold their own numbers.
type laneMachine struct {
	asm.Machine
	pool   *term.Pool
	regs   map[asm.Reg]term.Vector
	memory string
}

func (m *laneMachine) Pool() *term.Pool                    { return m.pool }
func (m *laneMachine) Reg(r asm.Reg) term.Vector           { return m.regs[r.Whole()] }
func (m *laneMachine) SetReg(r asm.Reg, words term.Vector) { m.regs[r.Whole()] = words }
func (m *laneMachine) Load(_ *term.Term, bits int, _ *term.Term) *term.Term {
	return m.pool.Const(bits, uint64(binary.LittleEndian.Uint16([]byte(m.memory))))
}

// trace finds a fixed shuffle's pattern, and reports whether it moves whole elements.
func trace(t laneTemplates, of task.Type, s *shuffle, bits int) bool {
	var b asm.Body
	sources := [2]asm.Reg{b.NewReg(asm.Vector, bits), b.NewReg(asm.Vector, bits)}
	m := &laneMachine{pool: term.NewPool(), regs: map[asm.Reg]term.Vector{}}
	unit := min(32, of.Bits)
	for side, r := range sources {
		for word := range bits / 64 {
			var numbers uint64
			for at := 0; at < 64; at += unit {
				numbers |= uint64((side*bits+64*word+at)/unit) << at
			}
			m.regs[r.Whole()] = append(m.regs[r.Whole()], m.pool.Const(64, numbers))
		}
	}
	result := t.shuffle(&b, hop{shuffle: s}, sources)
	for _, in := range b.Code {
		if mem, _ := in.Memory(); mem != nil {
			m.memory = mem.Constant
		}
		in.Form.Meaning(m, &in)
	}
	per := uint64(of.Bits / unit)
	for i, lane := range m.Reg(result)[:bits/64].Lanes(unit) {
		from, _ := lane.Value()
		if at := uint64(i) / per; uint64(i)%per == 0 {
			s.pattern[at] = int8(from / per)
		}
		if from != uint64(s.pattern[uint64(i)/per])*per+uint64(i)%per {
			return false
		}
	}
	return true
}
