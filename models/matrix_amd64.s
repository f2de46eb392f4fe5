//go:build !purego

#include "textflag.h"

// A row of b or c is 48 floats.
#define ROW 192

#define LOAD(row, p, q, r) VMOVUPS (row*ROW)(DI), p; VMOVUPS (row*ROW+32)(DI), q; VMOVUPS (row*ROW+64)(DI), r
#define STORE(row, p, q, r) VMOVUPS p, (row*ROW)(DI); VMOVUPS q, (row*ROW+32)(DI); VMOVUPS r, (row*ROW+64)(DI)
#define ADD(scale, p, q, r) VBROADCASTSS scale, Y15; VFMADD231PS Y12, Y15, p; VFMADD231PS Y13, Y15, q; VFMADD231PS Y14, Y15, r

// func tile(c, a, b *float32, down, across, inner int)
TEXT ·tile(SB), NOSPLIT, $0-48
	MOVQ c+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ down+24(FP), R8
	MOVQ across+32(FP), R9
	MOVQ inner+40(FP), CX
	LEAQ (R8)(R8*2), R10
	LOAD(0, Y0, Y1, Y2)
	LOAD(1, Y3, Y4, Y5)
	LOAD(2, Y6, Y7, Y8)
	LOAD(3, Y9, Y10, Y11)

next:
	VMOVUPS (DX), Y12
	VMOVUPS 32(DX), Y13
	VMOVUPS 64(DX), Y14
	ADD((SI), Y0, Y1, Y2)
	ADD((SI)(R8*1), Y3, Y4, Y5)
	ADD((SI)(R8*2), Y6, Y7, Y8)
	ADD((SI)(R10*1), Y9, Y10, Y11)
	ADDQ R9, SI
	ADDQ $ROW, DX
	DECQ CX
	JNZ  next
	STORE(0, Y0, Y1, Y2)
	STORE(1, Y3, Y4, Y5)
	STORE(2, Y6, Y7, Y8)
	STORE(3, Y9, Y10, Y11)
	VZEROUPPER
	RET

// func gateEights(values, gate *float32, eights int)
TEXT ·gateEights(SB), NOSPLIT, $0-24
	MOVQ   values+0(FP), DI
	MOVQ   gate+8(FP), SI
	MOVQ   eights+16(FP), CX
	VXORPS Y0, Y0, Y0

next:
	VCMPPS  $9, (SI), Y0, Y1 // not 0 >= gate, so that a NaN shows
	VANDPS  (DI), Y1, Y1
	VMOVUPS Y1, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	DECQ    CX
	JNZ     next
	VZEROUPPER
	RET
