//go:build !purego

#include "textflag.h"

// The assembler has no names for these. Arguments are register numbers.
#define SMULL(m, n, d) WORD $(0x0e20c000 | (m)<<16 | (n)<<5 | (d))  // smull  vd.8h, vn.8b, vm.8b
#define SMLAL2(m, n, d) WORD $(0x4e208000 | (m)<<16 | (n)<<5 | (d)) // smlal2 vd.8h, vn.16b, vm.16b
#define SADALP(n, d) WORD $(0x4e606800 | (n)<<5 | (d))              // sadalp vd.4s, vn.8h

// Two products of values within 127 fit 16 bits.
#define STEP(a, b, pairs, sum) SMULL(a, b, pairs); SMLAL2(a, b, pairs); SADALP(pairs, sum)

// func dotRowsKernel(query, rows *int8, out *int32, stride, count int)
TEXT ·dotRowsKernel(SB), NOSPLIT, $0-40
	MOVD query+0(FP), R0
	MOVD rows+8(FP), R1
	MOVD out+16(FP), R2
	MOVD stride+24(FP), R3
	MOVD count+32(FP), R4

row:
	VEOR V16.B16, V16.B16, V16.B16
	VEOR V17.B16, V17.B16, V17.B16
	MOVD R0, R5
	MOVD R3, R6

step:
	VLD1.P 64(R5), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]
	STEP(0, 4, 20, 16)
	STEP(1, 5, 21, 17)
	STEP(2, 6, 22, 16)
	STEP(3, 7, 23, 17)
	SUBS   $64, R6
	BGT    step

	VADD   V17.S4, V16.S4, V16.S4
	VADDV  V16.S4, V16
	VMOV   V16.S[0], R5
	MOVW.P R5, 4(R2)
	SUBS   $1, R4
	BNE    row
	RET
