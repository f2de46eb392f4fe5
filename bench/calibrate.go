package bench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/task"
)

const (
	calibrationVersion = 1
	probeLength        = 96
)

// probe is an instruction that stands for a class. In its text, D is the register written, S one that is only read,
// and V the letter of the width.
type probe struct {
	class, text string
	// feature is needed at up to 256 bits.
	feature string
	minBits int
	// independent marks an instruction that cannot be chained, so only its throughput is measured.
	independent bool
}

var probes = []probe{
	{class: "alu", text: "add %r11d, D"},
	{class: "cmov", text: "cmovl %r11d, D"},
	{class: "load", text: "mov 64(%rsp), D", independent: true},
	{class: "store", text: "mov D, -8(%rsp)", independent: true},
	{class: "vminmax", text: "vpminsd S, D, D", feature: "avx2", minBits: 128},
	{class: "vminmax64", text: "vpminsq S, D, D", feature: "avx512vl", minBits: 128},
	{class: "vlogic", text: "vpternlogd $0x96, S, S, D", feature: "avx512vl", minBits: 128},
	{class: "vblend", text: "vpblendd $5, S, D, D", feature: "avx2", minBits: 128},
	{class: "vblendv", text: "vblendvpd S, S, D, D", feature: "avx2", minBits: 128},
	{class: "vcompare", text: "vpcmpgtq S, D, D", feature: "avx2", minBits: 128},
	{class: "vshuffle", text: "vshufps $27, S, D, D", feature: "avx2", minBits: 128},
	{class: "vcross", text: "vpermq $27, D, D", feature: "avx2", minBits: 256},
	{class: "vblock", text: "vinserti128 $1, %xmm15, D, D", feature: "avx2", minBits: 256},
	{class: "vpermute", text: "vpermd D, S, D", feature: "avx2", minBits: 256},
	{class: "vpermute2", text: "vpermt2d S, S, D", feature: "avx512vl", minBits: 128},
	{class: "transfer", text: "vmovd %r11d, D", feature: "avx2", minBits: 128, independent: true},
	{class: "vload", text: "vmovups 64(%rax), D", feature: "avx2", minBits: 128, independent: true},
	{class: "vstore", text: "vmovups D, 128(%rax)", feature: "avx2", minBits: 128, independent: true},
}

// vexOnly are the classes whose probes have no 512-bit form.
var vexOnly = []string{"vblend", "vblendv", "vcompare", "vblock"}

// trial is a probe at one width.
type trial struct {
	probe
	width int
}

func (t trial) source(name string, chains int) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".globl %s\n.p2align 6\n%[1]s:\nlea scratch(%%rip), %%rax\n", name)
	letter := string("xyz"[t.width])
	for i := range probeLength {
		d := fmt.Sprintf("%%%smm%d", letter, i%chains)
		if generals := []string{"%ecx", "%edx", "%esi", "%edi", "%r8d", "%r9d", "%r10d"}; t.minBits == 0 {
			d = generals[i%min(chains, len(generals))]
		}
		b.WriteString(strings.NewReplacer("D", d, "S", "%"+letter+"mm15").Replace(t.text) + "\n")
	}
	return b.String() + "ret\n"
}

func trialsFor(features []string) (trials []trial) {
	for _, p := range probes {
		for width := p.minBits / 256; width < 3; width++ {
			switch {
			case p.feature != "" && !slices.Contains(features, p.feature):
			case width > 0 && (p.minBits == 0 || p.class == "transfer"):
			case width == 2 && (!slices.Contains(features, "avx512f") || slices.Contains(vexOnly, p.class)):
			default:
				trials = append(trials, trial{p, width})
			}
		}
	}
	return trials
}

// Calibrate returns the CPU's cost table, corrected by timing this machine. The result is cached
// for each CPU model, in the user's cache folder. Only x86-64 has probes; any other table stays as shipped.
func (s *Stopwatch) Calibrate(ctx context.Context, cpu CPU) (*Costs, error) {
	if cpu.ISA != amd64.ISA {
		return cpu.Costs, nil
	}
	shipped, err := json.Marshal(cpu.Costs)
	if err != nil {
		return nil, err
	}
	var cache string
	if dir, err := os.UserCacheDir(); err == nil {
		key := sha256.Sum256(fmt.Append(shipped, calibrationVersion, cpu.Name, cpu.Features))
		cache = filepath.Join(dir, "whittle", fmt.Sprintf("costs-%x.json", key[:8]))
	}
	var measured measurements
	if data, err := os.ReadFile(cache); err != nil || json.Unmarshal(data, &measured) != nil || len(measured.Classes) != len(trialsFor(cpu.Features)) {
		if measured, err = s.measure(ctx, trialsFor(cpu.Features)); err != nil {
			return nil, err
		}
		// A cache that cannot be written only costs the next run a second.
		if data, err := json.MarshalIndent(measured, "", " "); err == nil && cache != "" && os.MkdirAll(filepath.Dir(cache), 0o755) == nil {
			_ = renameio.WriteFile(cache, data, 0o644)
		}
	}
	return measured.applyTo(cpu), nil
}

// measurements are what calibration saw, in cycles.
type measurements struct {
	Call  float64 `json:"call"`
	Width float64 `json:"width"`
	// Narrow and Wide are the times of the two shapes, or zero without AVX2.
	Narrow  float64 `json:"narrow"`
	Wide    float64 `json:"wide"`
	Classes []pace  `json:"classes"`
}

type pace struct {
	Class    string  `json:"class"`
	Latency  float64 `json:"latency"`
	PerCycle float64 `json:"per_cycle"`
}

func (s *Stopwatch) measure(ctx context.Context, trials []trial) (m measurements, err error) {
	const manyChains = 15
	var source strings.Builder
	names := []string{"width"}
	source.WriteString(trial{probe{text: "nopl (%rax)"}, 0}.source("width", 1))
	for i, t := range trials {
		names = append(names, fmt.Sprint("chain", i), fmt.Sprint("spread", i))
		source.WriteString(t.source(names[len(names)-2], 1) + t.source(names[len(names)-1], manyChains))
	}
	vectors := slices.ContainsFunc(trials, func(t trial) bool { return t.minBits > 0 })
	for i, shape := range [][]asm.Inst{narrowShape(), wideShape()} {
		if vectors {
			names = append(names, fmt.Sprint("shape", i))
			fmt.Fprintf(&source, ".globl shape%d\n.p2align 6\nshape%[1]d:\n", i)
			for _, in := range shape {
				source.WriteString(amd64.ISA.Format(in, asm.Names{}) + "\n")
			}
		}
	}
	object, err := s.compiler.Compile(ctx, "probes.s", source.String()+".bss\n.p2align 6\nscratch: .zero 256\n")
	if err != nil {
		return m, err
	}
	subjects := []Subject{s.Empty()}
	for _, name := range names {
		subjects = append(subjects, Subject{object, name})
	}
	timings, err := s.Time(ctx, Plan{Task: task.Task{N: 16, Type: task.I64}, Mode: Throughput, Order: Random, Rounds: 21}, subjects)
	if err != nil {
		return m, err
	}
	m.Call, m.Width = timings[0].Cycles, (probeLength+5)/timings[1].Cycles
	if vectors {
		m.Narrow, m.Wide = timings[len(timings)-2].Cycles, timings[len(timings)-1].Cycles
	}
	for i, t := range trials {
		m.Classes = append(m.Classes, pace{fmt.Sprint(t.class, "/", 128<<t.width), timings[2+2*i].Cycles / probeLength, probeLength / timings[3+2*i].Cycles})
	}
	return m, nil
}

// applyTo sets each latency, and gives each class as many ports as its throughput shows.
func (m measurements) applyTo(cpu CPU) *Costs {
	c := *cpu.Costs
	c.Name, c.Measured, c.Call, c.Classes = cpu.Name, true, m.Call, maps.Clone(c.Classes)
	c.Width = max(c.Width, int(math.Round(m.Width)))
	c.Groups = slices.Clone(c.Groups)
	spare := Ports(1) << 20 // ports that the shipped table does not know
	grown := map[Ports]Ports{}
	for i, t := range trialsFor(cpu.Features) {
		class, seen := *c.Classes[t.class], m.Classes[i]
		cost := &class[t.width]
		if !t.independent {
			cost.Latency = max(1, int(math.Round(seen.Latency)))
		}
		ports := cost.Uses[0]
		if bigger, ok := grown[ports]; ok {
			ports = bigger
		}
		want := max(1, int(math.Round(seen.PerCycle)))
		if t.minBits > 0 && !t.independent && bits.OnesCount32(uint32(ports)) < want {
			ports |= c.Classes["vlogic"][0].Uses[0]
		}
		for bits.OnesCount32(uint32(ports)) < want && spare != 0 {
			ports, spare = ports|spare, spare<<1
			grown[cost.Uses[0]] = ports
		}
		for bits.OnesCount32(uint32(ports)) > want {
			ports &^= 1 << (bits.Len32(uint32(ports)) - 1)
		}
		if g := slices.Index(c.Groups, cost.Uses[0]); g >= 0 && ports&c.Groups[g] == c.Groups[g] {
			c.Groups[g] = ports
		}
		cost.Uses = slices.Repeat([]Ports{ports}, max(1, int(math.Round(float64(want)/seen.PerCycle))))
		c.Classes[t.class] = &class
	}
	if m.Narrow > 0 {
		c.fitShapes(m.Narrow, m.Wide)
	}
	return &c
}
