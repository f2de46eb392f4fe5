package env

import (
	"fmt"
	"math/bits"
	"slices"
)

// piece is a run of the array that one load or store moves, and the lane at which it lies in its register.
type piece struct {
	first, count, lane int
	masked             bool
}

// packing is the pieces of each register. Pieces may overlap in memory, and never pass its end.
type packing [][]piece

// frame is how the array is held: in one or two registers of one width.
type frame struct {
	*router
	bits  int
	loads packing
	// stores are the ways to write the result.
	stores []packing
}

func ceilPow2(n int) int { return 1 << bits.Len(uint(n-1)) }

// loadings lists the ways to bring n values into registers of the given lanes.
// Only the narrowest registers, of block lanes, may be half empty.
func loadings(n, width, block int, masks bool) (all []packing) {
	half := ceilPow2(n) / 2
	switch {
	case n == width, n < width && width == block && n == ceilPow2(n):
		all = append(all, packing{{{0, n, 0, false}}})
	case half == width/2, half < width && width == block:
		all = append(all, packing{{{0, half, 0, false}, {n - half, half, half, false}}})
		if masks {
			all = append(all, packing{{{0, n, 0, true}}})
		}
	}
	if half == width || half < width && width == block && half > 1 {
		for _, rest := range slices.Compact([]int{half, ceilPow2(n - half)}) {
			all = append(all, packing{{{0, half, 0, false}}, {{n - rest, rest, 0, false}}})
		}
	}
	return all
}

// storings adds to the loadings the ways that store each half of a register by itself, which can spare a shuffle.
func storings(n, width, block int, masks bool) []packing {
	all := loadings(n, width, block, masks)
	half := width / 2
	if n <= half || n > 2*width {
		return all
	}
	var pieces []piece
	for first := 0; first < n; first += half {
		pieces = append(pieces, piece{first: min(first, n-half), count: half})
	}
	pack := func(groups ...[]int) (p packing) {
		for _, group := range groups {
			var register []piece
			for slot, i := range group {
				if i < len(pieces) {
					register = append(register, piece{pieces[i].first, half, slot * half, false})
				}
			}
			if register != nil {
				p = append(p, register)
			}
		}
		return p
	}
	return append(all, pack([]int{0, 2}, []int{1, 3}), pack([]int{1, 0}, []int{3, 2}), pack([]int{2, 0}, []int{3, 1}), pack([]int{0, 3}, []int{1, 2}))
}

// holds says which element of the array each lane of a register holds.
func holds(register []piece) lanes {
	out := noLanes
	for _, p := range register {
		for i := range p.count {
			out[p.lane+i] = int8(p.first + i)
		}
	}
	return out
}

func (f *frame) name() string {
	return fmt.Sprintf("lanes of %s %d-bit register%s", []string{"one", "two"}[len(f.loads)-1], f.bits, []string{"", "s"}[len(f.loads)-1])
}
