package term

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whittle/whittle/internal/testkit"
	"github.com/whittle/whittle/internal/toolchain"
)

// twin is one expression twice: built by the constructors, and built with no rewriting at all.
type twin struct{ simplified, raw *Term }

func grow(rng *rand.Rand, p *Pool, steps int) (all []twin) {
	byWidth := map[int][]twin{}
	add := func(w twin) { all, byWidth[w.raw.Width()] = append(all, w), append(byWidth[w.raw.Width()], w) }
	of := func(width int) twin {
		known := byWidth[width]
		if len(known) == 0 || rng.IntN(6) == 0 {
			leaf := p.Var(fmt.Sprint("v", rng.IntN(2), "_", width), width)
			if rng.IntN(2) == 0 {
				leaf = p.Const(width, []uint64{0, 1, 3, ones, 8, Mask(width) >> 1, 0x80, rng.Uint64()}[rng.IntN(8)])
			} else if width > 8 && rng.IntN(2) == 0 {
				leaf = p.Var(fmt.Sprint("byte", rng.IntN(2)), 8).Extend(width, rng.IntN(2) == 0)
			}
			return twin{leaf, leaf}
		}
		return known[max(0, len(known)-1-rng.IntN(5))]
	}
	for range steps {
		width := []int{1, 8, 16, 32, 64}[rng.IntN(5)]
		n := node{op: Not + Op(rng.IntN(int(SignExtend-Not)+1)), width: uint8(width)}
		if rng.IntN(2) == 0 {
			n.op = []Op{Extract, Concat, Ite, And, Or, Xor}[rng.IntN(6)]
		}
		args := []twin{of(width), of(width)}
		switch n.op {
		case Not:
			args = args[:1]
		case DivWide, RemWide:
			args = append(args, of(width))
		case Eq, LessU, LessS:
			n.width = 1
		case Ite:
			args = append([]twin{of(1)}, args...)
		case Extract:
			args, n.width = args[:1], uint8(max(1, width>>rng.IntN(4)))
			n.value = uint64(rng.IntN(width/int(n.width)) * int(n.width))
		case Concat, SignExtend:
			if n.width *= 2; width == 64 {
				continue
			}
			args = args[:map[Op]int{Concat: 2, SignExtend: 1}[n.op]]
		}
		var simplified []*Term
		for i, a := range args {
			n.args[i], simplified = a.raw, append(simplified, a.simplified)
		}
		raw := p.intern(n)
		add(twin{raw.With(simplified), raw})
	}
	return all
}

func edgy(rng *rand.Rand) uint64 {
	return []uint64{0, 1, ones, 0x80, 1 << 31, 1 << 63, rng.Uint64(), rng.Uint64()}[rng.IntN(8)]
}

func TestRewritesKeepTheValue(t *testing.T) {
	for seed := range uint64(1500) {
		rng := rand.New(rand.NewPCG(seed, 1))
		samples := NewSamples(24, func(*Term, int) uint64 { return edgy(rng) })
		for _, w := range grow(rng, NewPool(), 80) {
			if got, want := samples.Of(w.simplified), samples.Of(w.raw); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("seed %d: %x, want %x:\n%s", seed, got, want, SMT(w.raw.pool.make(Eq, 1, 0, w.raw, w.raw)))
			}
		}
	}
}

func TestZ3AgreesWithTheEvaluator(t *testing.T) {
	const programs = 150
	var script strings.Builder
	for seed := range uint64(programs) {
		rng, p := rand.New(rand.NewPCG(seed, 2)), NewPool()
		samples := NewSamples(1, func(*Term, int) uint64 { return edgy(rng) })
		differs, given := p.Bool(false), p.Bool(true)
		for _, w := range grow(rng, p, 40) {
			differs = differs.Or(p.make(Eq, 1, 0, w.raw, w.raw.Like(samples.Of(w.raw)[0])).Not())
		}
		for _, v := range Vars(differs) {
			given = given.And(v.Eq(v.Like(samples.Of(v)[0])))
		}
		fmt.Fprintf(&script, "(push)\n%s(check-sat-using (then simplify solve-eqs simplify smt))\n(pop)\n", SMT(given.And(differs)))
	}
	answers := testkit.Run(t, "", testkit.Find(t, toolchain.Z3), testkit.Write(t, t.TempDir(), "all.smt2", script.String()))
	if answers != strings.Repeat("unsat\n", programs) {
		t.Errorf("Z3 printed %q", answers)
	}
}

func TestOnlyNearbyAddressesCompareWithoutZ3(t *testing.T) {
	p := NewPool()
	a, _ := p.Address("a")
	x := p.Var("x", 64)
	if !a.Plus(-4).LessU(a.Plus(8)).Is(1) || a.Plus(-1<<40).LessU(a).Op() == Const || x.LessU(x.Plus(8)).Op() == Const {
		t.Error("a comparison was folded that may wrap, or one was kept that cannot")
	}
}
