package env

import "github.com/whittle/whittle/asm"

// form is a kind of block that exchanges two values, each in a register of its own.
type form uint8

const (
	copied  form = iota // conditional moves, after a copy
	stoodIn             // conditional moves, with a stand-in in a register
	reread              // conditional moves, with an input in memory as the stand-in
	minMax              // a vector minimum and maximum
	minXor              // a vector minimum, and the maximum as a three-way exclusive or
	formCount
)

var formNames = [formCount]string{"cmov", "cmov with a stand-in", "cmov with a stand-in", "min/max", "min/xor"}

func (f form) file() asm.File {
	if f >= minMax {
		return asm.Vector
	}
	return asm.General
}

// kept is the value that a block of conditional moves leaves in its third register.
type kept uint8

const (
	keepStandIn kept = iota
	keepFirst
	keepSecond
)

// exchange is a block with its operands. It swaps where first > second.
type exchange struct {
	form          form
	first, second asm.Reg
	standIn       asm.Operand
	lesser        bool
	keep          kept
	drops         drop
}

// templates is how one ISA writes frames and blocks, under one set of rules and for one type.
type templates interface {
	has(f form) bool
	allows(in asm.Inst) bool
	// registers is how many registers of a file are free without saving, and how many in all.
	registers(file asm.File) (free, all int)
	// bytes estimates an instruction's size, with its constants.
	bytes(in asm.Inst) float64

	// Registers hold keys. load, store and result convert from and to the values, and leave their operands as they are.
	load(b *asm.Body, file asm.File, from asm.Operand) asm.Reg
	store(b *asm.Body, r asm.Reg, to asm.Operand)
	result(b *asm.Body, r asm.Reg) asm.Reg
	transfer(b *asm.Body, r asm.Reg, to asm.File) asm.Reg
	exchange(b *asm.Body, e exchange) (least, most, leftover asm.Reg)

	// These are for a varsort, whose length is asm.Second. fillScratch sets elements to the greatest value.
	leaveIfShorter(b *asm.Body, length int)
	arrayUnlessShorter(b *asm.Body, length int) asm.Reg
	fillScratch(b *asm.Body, from, to int)

	// column is the widest vector at offset asm.Second of the ith pointer at asm.Array.
	column(b *asm.Body, i int) asm.Operand

	// exchangeLanes may overwrite x.
	exchangeLanes(b *asm.Body, x, y asm.Reg, f form) (least, most asm.Reg)
	extremeLanes(b *asm.Body, x, y asm.Reg, greatest bool) asm.Reg

	// finish merges what single templates could not.
	finish(b asm.Body) asm.Body
}

// laneTemplates hold several values in a register.
type laneTemplates interface {
	templates
	// laneWidths lists the register widths that can hold several values, and says whether lanes can be masked.
	laneWidths() (bits []int, masks bool)
	shuffles(bits int) []*shuffle
	shuffle(b *asm.Body, h hop, sources [2]asm.Reg) asm.Reg
	loadLanes(b *asm.Body, bits int, register []piece) asm.Reg
	storeLanes(b *asm.Body, r, base asm.Reg, register []piece)
}

// wideTemplates are for registers so wide that one or two hold the array. They play the game of placement.
type wideTemplates interface {
	laneTemplates
	// mixesRegisters says whether shuffles can take any lanes from two registers.
	mixesRegisters() bool
	// exchangeWithin gives the maximum in the lanes that greater has a bit for, and the minimum in the rest.
	exchangeWithin(b *asm.Body, v, partners asm.Reg, greater int, byMask bool) asm.Reg
}

// bankTemplates are for narrow registers, of which the array takes several. They play the game of banks.
type bankTemplates interface {
	laneTemplates
	hasPairwise() bool
	// exchangePairwise is exchangeLanes on the even and the odd lanes of x and then y.
	exchangePairwise(b *asm.Body, x, y asm.Reg) (least, most asm.Reg)
}
