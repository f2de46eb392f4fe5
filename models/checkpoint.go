package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"github.com/whittle/whittle/internal/observe"
)

const (
	checkpointVersion  = 1
	metadataKey        = "whittle"
	maxCheckpointBytes = 256 << 20
)

// Checkpoint is a policy, a value network and their optimizer's state. It is stored as safetensors.
type Checkpoint struct {
	Schema observe.Schema
	// Notes is the trainer's own record, such as its place in a curriculum.
	Notes json.RawMessage

	weights, mean, variance []float32
	updates                 int
}

// header is the checkpoint's one metadata entry.
type header struct {
	Version  int             `json:"version"`
	Schema   observe.Schema  `json:"schema"`
	Updates  int             `json:"updates"`
	Notes    json.RawMessage `json:"notes,omitempty"`
	Checksum uint32          `json:"checksum"`
}

func blank(schema observe.Schema) *Checkpoint {
	size := mlpSize(schema.State+schema.Action) + mlpSize(schema.State)
	return &Checkpoint{Schema: schema, weights: make([]float32, size), mean: make([]float32, size), variance: make([]float32, size)}
}

// Random returns untrained networks.
func Random(schema observe.Schema, seed uint64) *Checkpoint {
	c, rng := blank(schema), rand.New(rand.NewPCG(seed, 0))
	policy, value := c.view(c.weights)
	policy.randomize(rng)
	value.randomize(rng)
	return c
}

func (c *Checkpoint) view(flat []float32) (policy, value mlp) {
	inputs := c.Schema.State + c.Schema.Action
	return viewMLP(flat, inputs), viewMLP(flat[mlpSize(inputs):], c.Schema.State)
}

func (c *Checkpoint) clone() *Checkpoint {
	out := *c
	out.weights, out.mean, out.variance = slices.Clone(c.weights), slices.Clone(c.mean), slices.Clone(c.variance)
	return &out
}

func (c *Checkpoint) tensors() (all []tensor) {
	for i, flat := range [][]float32{c.weights, c.mean, c.variance} {
		policy, value := c.view(flat)
		for k, network := range []*mlp{&policy, &value} {
			for _, t := range network.tensors() {
				t.name = []string{"", "adam_mean.", "adam_variance."}[i] + []string{"policy.", "value."}[k] + t.name
				all = append(all, t)
			}
		}
	}
	return all
}

func littleEndian(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // it cannot fail on a slice of numbers
	return data
}

func (c *Checkpoint) checksum() uint32 {
	return crc32.ChecksumIEEE(fmt.Append(littleEndian(slices.Concat(c.weights, c.mean, c.variance)), c.updates, string(c.Notes)))
}

// Encode returns the checkpoint's file.
func (c *Checkpoint) Encode() ([]byte, error) {
	views := map[string]safetensors.TensorView{}
	for _, t := range c.tensors() {
		var err error
		if views[t.name], err = safetensors.NewTensorView(safetensors.F32, t.shape, littleEndian(*t.data)); err != nil {
			return nil, err
		}
	}
	metadata, err := json.Marshal(header{checkpointVersion, c.Schema, c.updates, c.Notes, c.checksum()})
	if err != nil {
		return nil, err
	}
	return safetensors.Serialize(views, map[string]string{metadataKey: string(metadata)})
}

// Load reads a checkpoint that must fit the schema.
func Load(path string, schema observe.Schema) (*Checkpoint, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkpoint: %w", err)
	}
	if !info.Mode().IsRegular() || info.Size() > maxCheckpointBytes {
		return nil, fmt.Errorf("%s is no checkpoint: give a policy.safetensors file, of at most %d MiB", path, maxCheckpointBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkpoint: %w", err)
	}
	c, err := decode(data, schema)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s %w", path, err)
	}
	return c, nil
}

func decode(data []byte, schema observe.Schema) (*Checkpoint, error) {
	damaged := func(cause error) error {
		return fmt.Errorf("is damaged (%w): copy it again, or train a new one", cause)
	}
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64(len(data)-8) {
		return nil, damaged(errors.New("it is cut short, or no safetensors file"))
	}
	_, metadata, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, damaged(err)
	}
	var h header
	switch text, ours := metadata.Metadata()[metadataKey]; {
	case !ours:
		return nil, errors.New("was not written by Whittle: give the policy.safetensors of a run folder")
	case json.Unmarshal([]byte(text), &h) != nil:
		return nil, damaged(errors.New("its metadata is not JSON"))
	case h.Version != checkpointVersion:
		return nil, fmt.Errorf("has format version %d, and this Whittle reads version %d: upgrade Whittle", h.Version, checkpointVersion)
	case h.Schema.Game != schema.Game:
		return nil, errors.New("plays another game: a policy from `train --templates instruction` is for functions and --templates instruction, and any other for tasks")
	case h.Schema != schema:
		return nil, fmt.Errorf("was trained on features %+v, and this Whittle has %+v: train a new one", h.Schema, schema)
	}
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, damaged(err)
	}
	c := blank(schema)
	c.updates, c.Notes = h.Updates, h.Notes
	for _, t := range c.tensors() {
		view, ok := file.Tensor(t.name)
		if !ok || view.DType() != safetensors.F32 || !slices.Equal(view.Shape(), t.shape) {
			return nil, damaged(fmt.Errorf("it has no F32 tensor %s of shape %v", t.name, t.shape))
		}
		if _, err := binary.Decode(view.Data(), binary.LittleEndian, *t.data); err != nil {
			return nil, damaged(err)
		}
	}
	if size := float64(dot(c.weights, c.weights)); c.checksum() != h.Checksum || math.IsNaN(size) || math.IsInf(size, 0) {
		return nil, damaged(errors.New("its checksum does not match, or a weight is not finite"))
	}
	return c, nil
}
