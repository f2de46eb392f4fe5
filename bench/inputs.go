package bench

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/whittle/whittle/internal/term"
	"github.com/whittle/whittle/task"
)

// Order is how the values of each input array are arranged.
type Order string

// The orders.
const (
	Random      Order = "random"
	Sorted      Order = "sorted"
	Reversed    Order = "reversed"
	FewDistinct Order = "few-distinct"
)

// poolBytes is more input than a branch predictor can learn.
const poolBytes = 1 << 20

func arrays(t task.Task, order Order, seed uint64, count int) [][]uint64 {
	rng := rand.New(rand.NewPCG(seed, 0))
	few := []uint64{rng.Uint64(), rng.Uint64(), rng.Uint64()}
	all := slices.Collect(slices.Chunk(make([]uint64, count*t.N), t.N))
	for _, array := range all {
		for i := range array {
			if array[i] = rng.Uint64(); order == FewDistinct {
				array[i] = few[array[i]%3]
			}
			array[i] &= term.Mask(t.Type.Bits)
		}
		if order == Sorted || order == Reversed {
			slices.SortFunc(array, t.Type.Compare)
		}
		if order == Reversed {
			slices.Reverse(array)
		}
	}
	return all
}

func pack(of task.Type, arrays ...[]uint64) (data []byte) {
	for _, array := range arrays {
		for _, value := range array {
			data = binary.LittleEndian.AppendUint64(data, value)[:len(data)+of.Bytes()]
		}
	}
	return data
}
