package bench

import "github.com/whittle/whittle/asm/amd64"

// The shipped tables are rounded from the makers' published figures, for the instructions that
// Whittle's templates use.
const (
	intelClasses = `
		alu        1 abfg
		move       0
		nop        0
		branch     1 g
		cmov       1 ag
		shift      1 ag
		mul        3 b
		div        20 a a a a
		load       5 cd
		vmove      0
		vminmax    1 ab | 1 ab | 1 a
		vminmax64  3 f
		vlogic     1 abf | 1 abf | 1 af
		vblend     1 abf | 1 abf | 1 af
		vblendv    2 abf abf
		vcompare   1 ab
		vcomparek  3 f
		vshift     1 ab | 1 ab | 1 a
		vcross     3 f
		vblock     3 f
		vpermute   3 f
		vpermute2  3 f
		vmaskmove  2 a abf
		transfer   2 f
		untransfer 2 a
		insert     3 f f
		extract    3 a f
		kmove      1 f
		vload      6 cd | 7 cd`
	zenClasses = `
		alu        1 abcd
		move       0
		nop        0
		branch     1 ad
		cmov       1 ad
		shift      1 bc
		mul        3 b
		div        12 a a a a
		load       4 efg
		store      1 hi
		vmove      0
		vminmax    1 mnop | 1 mnop | 1 mnop mnop
		vminmax64  1 mnop | 1 mnop | 1 mnop mnop
		vlogic     1 mnop | 1 mnop | 1 mnop mnop
		vblend     1 mnop | 1 mnop | 1 mnop mnop
		vblendv    1 mn
		vcompare   1 mnop
		vcomparek  3 mn
		vshift     1 no
		vshuffle   1 no | 1 no | 1 no no
		vcross     3 n | 3 n | 4 n
		vblock     2 n
		vmaskmove  2 mn mn
		transfer   3 q
		untransfer 3 q
		insert     4 q no
		extract    4 q no
		kmove      1 q
		vload      7 ef | 7 ef | 8 ef ef
		vstore     1 h | 1 h | 1 h h`
)

var (
	v3Features = []string{"avx", "avx2", "bmi1", "bmi2", "lzcnt", "movbe", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"}
	v4Features = append([]string{"avx512bw", "avx512dq", "avx512f", "avx512vl"}, v3Features...)
)

func x86CPUs() []CPU {
	skylake := func(name string) *Costs {
		return newCosts(Costs{Name: name, Narrowest: 128, Width: 4, Window: 97, Call: 3, Forwarding: 5, Stall: 15}, "abfg ag abf ab f cd e",
			intelClasses, "vshuffle 1 f", "store 1 e", "vstore 1 e")
	}
	zen := func(name string, window int, rows ...string) *Costs {
		return newCosts(Costs{Name: name, Narrowest: 128, Width: 6, Window: window, Call: 3, Forwarding: 8, Stall: 19}, "abcd ad mnop no q efg ef hi h",
			append([]string{zenClasses}, rows...)...)
	}
	return []CPU{
		{Name: "x86-64-v3", ISA: amd64.ISA, LLVM: "skylake", Features: v3Features, Tune: "-mtune=generic", Costs: skylake("x86-64-v3")},
		{Name: "skylake", ISA: amd64.ISA, LLVM: "skylake", Features: v3Features, Tune: "-mtune=skylake", Costs: skylake("skylake")},
		{Name: "icelake", ISA: amd64.ISA, LLVM: "icelake-server", Features: v4Features, Tune: "-mtune=icelake-server",
			Costs: newCosts(Costs{Name: "icelake", Narrowest: 128, Width: 5, Window: 160, Call: 3, Forwarding: 5, Stall: 19}, "abfg ag abf ab bf f cd ej",
				intelClasses, "vshuffle 1 bf | 1 bf | 1 f", "store 1 ej", "vstore 1 ej | 1 ej | 1 ej ej")},
		{Name: "znver3", ISA: amd64.ISA, LLVM: "znver3", Features: v3Features, Tune: "-mtune=znver3", Costs: zen("znver3", 128, "vpermute 7 n n", "vpermute2 7 n n")},
		{Name: "znver4", ISA: amd64.ISA, LLVM: "znver4", Features: v4Features, Tune: "-mtune=znver3", // compilers before 2023 lack znver4
			Costs: zen("znver4", 128, "vpermute 4 no | 4 no | 6 no no", "vpermute2 3 no | 4 no | 6 no no")},
	}
}
