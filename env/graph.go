package env

import (
	"math/bits"
	"slices"
)

const (
	maxWires = 16
	// maxFullWires is the most wires that keep truth tables over all inputs, as stand-ins need.
	maxFullWires = 10
	maxWords     = 1 << maxFullWires / 64
)

// pair is two wires, the lower first.
type pair struct{ low, high uint8 }

// graph is the comparison graph: what a network has shown about the order of its wires.
// It is immutable.
type graph struct {
	// outputs are the distinct zero-one vectors that the wires can hold.
	outputs []uint16
	// wires are truth tables: over all inputs if full, and otherwise over the distinct outputs.
	wires []table
	full  bool
	// open has, for each wire, the wires that it is not yet ordered with.
	open [maxWires]uint16
}

// outputSet is a set of zero-one vectors.
type outputSet []uint64

func (s outputSet) has(v uint16) bool { return s[v>>6]>>(v&63)&1 != 0 }
func (s outputSet) add(v uint16)      { s[v>>6] |= 1 << (v & 63) }

func newGraph(n int, full bool) *graph {
	g := &graph{outputs: make([]uint16, 1<<n), full: full}
	for v := range g.outputs {
		g.outputs[v] = uint16(v)
	}
	g.wires = slice(g.outputs, n)
	g.link()
	return g
}

// slice turns a list of vectors into a truth table for each wire.
func slice(vectors []uint16, n int) []table {
	words := (len(vectors) + 63) / 64
	all, wires := make(table, n*words), make([]table, n)
	for row, v := range vectors {
		for ; v != 0; v &= v - 1 {
			all[bits.TrailingZeros16(v)*words+row>>6] |= 1 << (row & 63)
		}
	}
	for i := range wires {
		wires[i] = all[i*words:][:words]
	}
	return wires
}

func (g *graph) link() {
	for high, y := range g.wires {
		for low, x := range g.wires[:high] {
			if !x.below(y) { // the sorted inputs rule out y <= x
				g.open[low] |= 1 << high
				g.open[high] |= 1 << low
			}
		}
	}
}

func (g *graph) size() int { return len(g.wires) }

// rows is the number of inputs that the truth tables cover.
func (g *graph) rows() int {
	if g.full {
		return 1 << g.size()
	}
	return len(g.outputs)
}

func (g *graph) sorted() bool { return len(g.outputs) == g.size()+1 }

// unordered lists the pairs that a comparator could still change.
func (g *graph) unordered() []pair {
	var pairs []pair
	for low := range uint8(g.size()) {
		for others := g.open[low] >> low << low; others != 0; others &= others - 1 {
			pairs = append(pairs, pair{low, uint8(bits.TrailingZeros16(others))})
		}
	}
	return pairs
}

func (g *graph) isOpen(p pair) bool { return g.open[p.low]>>p.high&1 != 0 }

// openShare is the share of the other wires that a wire is not yet ordered with.
func (g *graph) openShare(wire uint8) float32 {
	return ratio(bits.OnesCount16(g.open[wire]), g.size()-1)
}

func (p pair) sort(v uint16) uint16 {
	swap := v >> p.low &^ (v >> p.high) & 1
	return v ^ (swap<<p.low | swap<<p.high)
}

func (g *graph) newSet() outputSet { return make(outputSet, (1<<g.size()+63)/64) }

// after returns the graph that comparators on disjoint pairs leave.
func (g *graph) after(pairs ...pair) *graph {
	next := &graph{outputs: make([]uint16, 0, len(g.outputs)), full: g.full}
	var storage [1 << maxWires / 64]uint64
	seen := outputSet(storage[:])
	for _, v := range g.outputs {
		for _, p := range pairs {
			v = p.sort(v)
		}
		if !seen.has(v) {
			seen.add(v)
			next.outputs = append(next.outputs, v)
		}
	}
	if g.full {
		next.wires = slices.Clone(g.wires)
		for _, p := range pairs {
			x, y := g.wires[p.low], g.wires[p.high]
			next.wires[p.low], next.wires[p.high] = x.and(y), x.or(y)
		}
	} else {
		next.wires = slice(next.outputs, g.size())
	}
	next.link()
	return next
}

// merges counts, for each pair, the outputs that a comparator on it would make equal to another.
func (g *graph) merges() (count [maxWires][maxWires]int32) {
	set := g.newSet()
	for _, v := range g.outputs {
		set.add(v)
	}
	for _, v := range g.outputs {
		for ones := v; ones != 0; ones &= ones - 1 {
			low := bits.TrailingZeros16(ones)
			for zeros := (^v & g.open[low]) >> low << low; zeros != 0; zeros &= zeros - 1 {
				high := bits.TrailingZeros16(zeros)
				u := v ^ (1<<low | 1<<high)
				count[low][high] += int32(set[u>>6] >> (u & 63) & 1)
			}
		}
	}
	return count
}

// fingerprint hashes a value by how it overlaps the wires, which no renaming of the inputs changes.
func (g *graph) fingerprint(value table) (hash uint64) {
	for _, wire := range g.wires {
		hash += mix(uint64(value.shared(wire))<<32 | uint64(wire.ones()))
	}
	return mix(hash + uint64(value.ones()))
}

func mix(x uint64) uint64 {
	x = (x ^ x>>31) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
	return x ^ x>>32
}

// strideLayers are the layers that pair each wire with the one whose index differs by a fixed
// pattern of bits, for every way to lay the wires along a power of two. They are cheap to
// list where there are too many outputs to weigh single pairs, and cheap to shuffle.
func (g *graph) strideLayers() [][]pair {
	n := g.size()
	span := 1 << bits.Len(uint(n-1))
	var layers [][]pair
	for offset := 0; offset <= (span-n+1)/2; offset++ {
		for pattern := 1; pattern < span; pattern++ {
			if pattern&(pattern-1) != 0 && pattern&(pattern+1) != 0 {
				continue // only single bits, and mirrors
			}
			var layer []pair
			for low := range n {
				if high := ((low + offset) ^ pattern) - offset; high > low && high < n && g.isOpen(pair{uint8(low), uint8(high)}) {
					layer = append(layer, pair{uint8(low), uint8(high)})
				}
			}
			if len(layer) > 0 && !slices.ContainsFunc(layers, func(l []pair) bool { return slices.Equal(l, layer) }) {
				layers = append(layers, layer)
			}
		}
	}
	return layers
}
