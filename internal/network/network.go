// Package network holds comparator networks as plain source code needs them: for baselines and for portable fallbacks.
// No search uses it.
package network

import (
	"fmt"
	"strings"

	"github.com/whittle/whittle/task"
)

// Network is comparators in order. Each leaves the lesser value on its first wire.
type Network [][2]int

// Batcher generates Batcher's odd-even merge sort.
func Batcher(n int) (pairs Network) {
	for run := 1; run < n; run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			for low := gap % run; low+gap < n; low++ {
				if (low-gap%run)/gap%2 == 0 && low/(2*run) == (low+gap)/(2*run) {
					pairs = append(pairs, [2]int{low, low + gap})
				}
			}
		}
	}
	return pairs
}

// Sorts reports whether the network sorts every input of n zeros and ones, and so every input.
func (pairs Network) Sorts(n int) bool {
	for _, p := range pairs {
		if p[0] < 0 || p[0] >= p[1] || p[1] >= n {
			return false
		}
	}
	for v := range 1 << n {
		for _, p := range pairs {
			swap := v >> p[0] &^ (v >> p[1]) & 1
			v ^= swap<<p[0] | swap<<p[1]
		}
		if v&^(v>>1)&(1<<(n-1)-1) != 0 {
			return false
		}
	}
	return true
}

// Statements prints n loads, the comparators and n stores. The formats take wire numbers.
func (pairs Network) Statements(n int, load, exchange, store string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, load+"\n", i)
	}
	for _, p := range pairs {
		fmt.Fprintf(&b, exchange+"\n", p[0], p[1])
	}
	for i := range n {
		fmt.Fprintf(&b, store+"\n", i)
	}
	return b.String()
}

// C prints the statements of a C function on the array a.
func (pairs Network) C(t task.Task) string {
	return pairs.Statements(t.N, "  "+t.Type.C()+" v%d = a[%[1]d];",
		"  { "+t.Type.C()+" x = v%d, y = v%d; v%[1]d = x < y ? x : y; v%[2]d = x > y ? x : y; }", "  a[%d] = v%[1]d;")
}
