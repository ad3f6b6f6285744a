//go:build !purego

#include "textflag.h"

#define START(a, b, c, d) \
	VLD1R.P 4(R3), [a.S4]; \
	VMOV    a.B16, b.B16; \
	VMOV    a.B16, c.B16; \
	VMOV    a.B16, d.B16

#define ROW(row, tmp, a, b, c, d) \
	VLD1R (row), [tmp.S4]; \
	ADD   R6, row; \
	VFMLA V24.S4, tmp.S4, a.S4; \
	VFMLA V25.S4, tmp.S4, b.S4; \
	VFMLA V26.S4, tmp.S4, c.S4; \
	VFMLA V27.S4, tmp.S4, d.S4

// func tile(dst, a, src *float32, start *[6]float32, cols, rowStep, colStep int)
TEXT ·tile(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD a+8(FP), R7
	MOVD src+16(FP), R2
	MOVD start+24(FP), R3
	MOVD cols+32(FP), R4
	MOVD rowStep+40(FP), R5
	MOVD colStep+48(FP), R6
	LSL  $2, R5
	LSL  $2, R6
	ADD  R5, R7, R8
	ADD  R5, R8, R9
	ADD  R5, R9, R10
	ADD  R5, R10, R11
	ADD  R5, R11, R12
	START(V0, V1, V2, V3)
	START(V4, V5, V6, V7)
	START(V8, V9, V10, V11)
	START(V12, V13, V14, V15)
	START(V16, V17, V18, V19)
	START(V20, V21, V22, V23)

column:
	VLD1.P 64(R2), [V24.S4, V25.S4, V26.S4, V27.S4]
	ROW(R7, V28, V0, V1, V2, V3)
	ROW(R8, V29, V4, V5, V6, V7)
	ROW(R9, V30, V8, V9, V10, V11)
	ROW(R10, V31, V12, V13, V14, V15)
	ROW(R11, V28, V16, V17, V18, V19)
	ROW(R12, V29, V20, V21, V22, V23)
	SUBS   $1, R4
	BNE    column

	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(R0)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(R0)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R0)
	RET
