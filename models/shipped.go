package models

import (
	_ "embed" // for the policy
	"fmt"

	"github.com/whittle/whittle/internal/observe"
)

//go:embed shipped.safetensors
var shipped []byte

// Shipped returns the policy that is built in. `make model` trains it.
func Shipped(schema observe.Schema) (*Checkpoint, error) {
	c, err := decode(shipped, schema)
	if err != nil {
		return nil, fmt.Errorf("the built-in policy %w", err)
	}
	return c, nil
}
