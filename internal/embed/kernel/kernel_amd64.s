//go:build !purego

#include "textflag.h"

#define START(offset, lo, hi) \
	VBROADCASTSS offset(AX), lo; \
	VMOVAPS      lo, hi

#define ROW(weight, tmp, lo, hi) \
	VBROADCASTSS weight, tmp; \
	VFMADD231PS  Y12, tmp, lo; \
	VFMADD231PS  Y13, tmp, hi

#define STORE(offset, lo, hi) \
	VMOVUPS lo, offset(DI); \
	VMOVUPS hi, (offset+32)(DI)

// func tile(dst, a, src *float32, start *[6]float32, cols, rowStep, colStep int)
TEXT ·tile(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ src+16(FP), DX
	MOVQ start+24(FP), AX
	MOVQ cols+32(FP), CX
	MOVQ rowStep+40(FP), R8
	MOVQ colStep+48(FP), R9
	SHLQ $2, R8
	SHLQ $2, R9
	LEAQ (R8)(R8*2), R10
	LEAQ (SI)(R10*1), BX  // row 3
	LEAQ (BX)(R10*1), R11 // the next tile, fetched while this one is computed
	START(0, Y0, Y1)
	START(4, Y2, Y3)
	START(8, Y4, Y5)
	START(12, Y6, Y7)
	START(16, Y8, Y9)
	START(20, Y10, Y11)
	PCALIGN $32

column:
	VMOVUPS    (DX), Y12
	VMOVUPS    32(DX), Y13
	PREFETCHT0 (R11)
	ROW((SI), Y14, Y0, Y1)
	ROW((SI)(R8*1), Y15, Y2, Y3)
	ROW((SI)(R8*2), Y14, Y4, Y5)
	ROW((BX), Y15, Y6, Y7)
	ROW((BX)(R8*1), Y14, Y8, Y9)
	ROW((BX)(R8*2), Y15, Y10, Y11)
	ADDQ       $24, R11
	ADDQ       $64, DX
	ADDQ       R9, SI
	ADDQ       R9, BX
	DECQ       CX
	JNZ        column

	STORE(0, Y0, Y1)
	STORE(64, Y2, Y3)
	STORE(128, Y4, Y5)
	STORE(192, Y6, Y7)
	STORE(256, Y8, Y9)
	STORE(320, Y10, Y11)
	VZEROUPPER
	RET
