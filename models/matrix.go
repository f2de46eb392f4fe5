package models

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// tileRows divides the number of rows of every product.
const tileRows = 4

func dot(x, y []float32) float32 { return gonum.Implementation{}.Sdot(len(x), x, 1, y, 1) }

func addScaled(y []float32, scale float32, x []float32) {
	gonum.Implementation{}.Saxpy(len(x), scale, x, 1, y, 1)
}

// multiplyAddPortable adds a*b to c, or with transposed, the transpose of a times b. b and c have hidden columns.
func multiplyAddPortable(c, a []float32, transposed bool, b []float32) {
	rows, inner := len(c)/hidden, len(b)/hidden
	how, stride := blas.NoTrans, inner
	if transposed {
		how, stride = blas.Trans, rows
	}
	gonum.Implementation{}.Sgemm(how, blas.NoTrans, rows, hidden, inner, 1, a, stride, b, hidden, 1, c, hidden)
}

func keepWherePositivePortable(values, gate []float32) {
	for i, g := range gate {
		if g <= 0 {
			values[i] = 0
		}
	}
}
