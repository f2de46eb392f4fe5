package task

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whittle/whittle/internal/term"
)

func TestParseList(t *testing.T) {
	for list, want := range map[string]string{
		"sort2..sort4,sort8": "sort2 sort3 sort4 sort8", "SORT5 , sort5": "sort5",
		"sort17": "sort2 to sort16", "sort1": "out of range", "median3": "unknown task", "sort5..sort3": "write sort3..sort5", "": "unknown task", "sort+3": "unknown task",
	} {
		tasks, err := ParseList(list, []Type{I32})
		var names []string
		for _, task := range tasks {
			names = append(names, task.Name())
		}
		if got := strings.Join(names, " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %q, %v; want %q", list, got, err, want)
		}
	}
}

func constants(pool *term.Pool, width int, values []uint64) (terms []*term.Term) {
	for _, v := range values {
		terms = append(terms, pool.Const(width, v))
	}
	return terms
}

func TestSpecificationAcceptsExactlyTheReference(t *testing.T) {
	pool, values := term.NewPool(), []uint64{0, 1, 0xffffffff}
	triple := func(code int) []uint64 { return []uint64{values[code%3], values[code/3%3], values[code/9]} }
	for _, task := range []Task{{3, I32}, {3, U32}} {
		for pair := range 27 * 27 {
			in, out := triple(pair%27), triple(pair/27)
			holds := !slices.ContainsFunc(values, func(probe uint64) bool {
				return task.Holds(constants(pool, 32, in), constants(pool, 32, out), pool.Const(32, probe)).Is(0)
			})
			if holds != slices.Equal(out, task.Reference(in)) {
				t.Fatalf("%s: %x to %x holds: %v", task.Symbol(), in, out, holds)
			}
		}
	}
	for pair := range uint64(64) {
		in, out := []uint64{pair & 1, pair >> 1 & 1, pair >> 2 & 1}, []uint64{pair >> 3 & 1, pair >> 4 & 1, pair >> 5}
		task := Task{3, I32}
		if task.HoldsOnBits(constants(pool, 1, in), constants(pool, 1, out)).Is(1) != slices.Equal(out, task.Reference(in)) {
			t.Fatal(fmt.Sprint("on bits: ", in, out))
		}
	}
}

// With four-bit counters, sixteen sevens would count as none, and could turn into sixteen nines unseen.
func TestCountsDoNotWrapAtSixteen(t *testing.T) {
	pool := term.NewPool()
	in, out := constants(pool, 32, slices.Repeat([]uint64{7}, 16)), constants(pool, 32, slices.Repeat([]uint64{9}, 16))
	if !(Task{16, I32}).Holds(in, out, in[0]).Is(0) {
		t.Error("the probe's count wrapped")
	}
}
