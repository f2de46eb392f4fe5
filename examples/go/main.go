// This program sorts the readings of each sensor. The generated files beside it are committed,
// so `go run .` needs no Whittle; `go generate` makes them anew.
package main

import (
	"fmt"
	"log"
)

//go:generate whittle optimize sort5 --rules avx2 --out ../../runs/example --force
//go:generate whittle export ../../runs/example --format go --out .

func main() {
	readings := []int32{21, 19, 90, 20, 22, -3, -40, -2, -4, -3}
	if err := Sort5Int32Each(readings); err != nil {
		log.Fatal(err)
	}
	fmt.Println("medians:", readings[2], readings[7])
}
