// Package task says what a kernel must compute: its signature, a reference and a specification.
package task

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The sizes that a sort may have.
const (
	minSize = 2
	maxSize = 16
)

// Task is one job for a kernel: sorting N values of one type in place, ascending.
type Task struct {
	N    int
	Type Type
}

// Parse reads one task name, such as sort5.
func Parse(name string, of Type) (Task, error) {
	valid := fmt.Sprintf("the tasks are sort%d to sort%d", minSize, maxSize)
	digits, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(name)), "sort")
	n, err := strconv.ParseUint(digits, 10, 31)
	if !ok || err != nil {
		return Task{}, fmt.Errorf("unknown task %q: %s", name, valid)
	}
	if n < minSize || n > maxSize {
		return Task{}, fmt.Errorf("task %q is out of range: %s", name, valid)
	}
	return Task{N: int(n), Type: of}, nil
}

// ParseList reads names, lists and ranges, such as "sort2..sort5,sort8", for each of the types.
// A task that is named twice is listed once.
func ParseList(list string, types []Type) ([]Task, error) {
	var tasks []Task
	for _, of := range types {
		for item := range strings.SplitSeq(list, ",") {
			from, to, isRange := strings.Cut(item, "..")
			if !isRange {
				to = from
			}
			first, err := Parse(from, of)
			if err != nil {
				return nil, err
			}
			last, err := Parse(to, of)
			if err != nil {
				return nil, err
			}
			if last.N < first.N {
				return nil, fmt.Errorf("the range %q runs backwards: write %s..%s", item, last.Name(), first.Name())
			}
			for t := first; t.N <= last.N; t.N++ {
				if !slices.Contains(tasks, t) {
					tasks = append(tasks, t)
				}
			}
		}
	}
	return tasks, nil
}

// Name is the task without its type, such as sort5.
func (t Task) Name() string { return "sort" + strconv.Itoa(t.N) }

// Symbol is the kernel's name, such as sort5_i32.
func (t Task) Symbol() string { return t.Name() + "_" + t.Type.String() }

// Bytes is the size of the array.
func (t Task) Bytes() int { return t.N * t.Type.Bytes() }

// Prototype declares a kernel of the given name in C, without the semicolon.
func (t Task) Prototype(symbol string) string {
	return fmt.Sprintf("void %s(%s *a)", symbol, t.Type.C())
}

// Contract says in one sentence what a caller gets and owes.
func (t Task) Contract() string {
	return fmt.Sprintf("Sorts the %d %s values at a in place, ascending; a needs only its element's alignment.", t.N, t.Type.C())
}

// Reference returns the right output for an input.
func (t Task) Reference(input []uint64) []uint64 {
	return slices.SortedFunc(slices.Values(input), t.Type.Compare)
}
