//go:build !amd64 || purego

package models

func multiplyAdd(c, a []float32, transposed bool, b []float32) {
	multiplyAddPortable(c, a, transposed, b)
}

func keepWherePositive(values, gate []float32) { keepWherePositivePortable(values, gate) }
