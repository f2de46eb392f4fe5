package network

import "testing"

func TestBatcherSortsWithItsKnownSize(t *testing.T) {
	for n, size := range map[int]int{2: 1, 3: 3, 4: 5, 5: 9, 6: 12, 7: 16, 8: 19, 12: 42, 15: 59, 16: 63} {
		if pairs := Batcher(n); len(pairs) != size || !pairs.Sorts(n) || pairs[1:].Sorts(n) {
			t.Errorf("n = %d: %v", n, pairs)
		}
	}
	if (Network{{0, 2}}).Sorts(2) {
		t.Error("a wire out of range")
	}
}
