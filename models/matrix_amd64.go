//go:build !purego

package models

import "github.com/klauspost/cpuid/v2"

// Training is nearly all products of this one shape, and gonum has no FMA kernel for float32.
// BenchmarkMultiplyAdd compares the two.
var hasFMA = cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3)

func multiplyAdd(c, a []float32, transposed bool, b []float32) {
	rows, inner := len(c)/hidden, len(b)/hidden
	if !hasFMA || inner == 0 || rows%tileRows != 0 {
		multiplyAddPortable(c, a, transposed, b)
		return
	}
	_ = a[:rows*inner]
	down, across := inner, 1
	if transposed {
		down, across = 1, rows
	}
	for row := 0; row < rows; row += tileRows {
		for column := 0; column < hidden; column += hidden / 2 {
			tile(&c[row*hidden+column], &a[row*down], &b[column], 4*down, 4*across, inner)
		}
	}
}

func keepWherePositive(values, gate []float32) {
	if !hasFMA || len(gate) == 0 || len(gate)%8 != 0 {
		keepWherePositivePortable(values, gate)
		return
	}
	gateEights(&values[:len(gate)][0], &gate[0], len(gate)/8)
}

// tile adds to 4 rows and 24 columns of c. down and across are a's strides in bytes.
//
//go:noescape
func tile(c, a, b *float32, down, across, inner int)

//go:noescape
func gateEights(values, gate *float32, eights int)
