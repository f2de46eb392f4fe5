package main

import (
	"slices"
	"testing"
)

func TestTheFilterTakesEachInnerPixelsMedian(t *testing.T) {
	for _, width := range []int{1, 2, 3, 33, 34, 101} {
		noisy := noisyRings(width, 7)
		clean, err := filter(noisy)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range noisy.Pix {
			if x, y := i%width, i/width; x > 0 && x < width-1 && y > 0 && y < 6 {
				around := slices.Concat(noisy.Pix[i-width-1:][:3], noisy.Pix[i-1:][:3], noisy.Pix[i+width-1:][:3])
				slices.Sort(around)
				want = around[4]
			}
			if clean.Pix[i] != want {
				t.Fatalf("pixel %d at width %d is %d, want %d", i, width, clean.Pix[i], want)
			}
		}
	}
}
