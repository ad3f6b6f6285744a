//go:build !purego

#include "textflag.h"

// VPMADDUBSW wants one unsigned operand, so the query's signs move to the row.
// Two products of values within 127 fit its 16 bits.
#define STEP(offset, sum) \
	VMOVDQU    offset(SI)(AX*1), Y2; \
	VMOVDQU    offset(DI)(AX*1), Y3; \
	VPSIGNB    Y2, Y3, Y3;           \
	VPABSB     Y2, Y2;               \
	VPMADDUBSW Y3, Y2, Y2;           \
	VPMADDWD   Y4, Y2, Y2;           \
	VPADDD     Y2, sum, sum

// func dotRowsKernel(query, rows *int8, out *int32, stride, count int)
TEXT ·dotRowsKernel(SB), NOSPLIT, $0-40
	MOVQ     query+0(FP), SI
	MOVQ     rows+8(FP), DI
	MOVQ     out+16(FP), DX
	MOVQ     stride+24(FP), BX
	MOVQ     count+32(FP), CX
	VPCMPEQW Y4, Y4, Y4
	VPSRLW   $15, Y4, Y4       // sixteen ones

row:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	XORQ  AX, AX

step:
	PREFETCHT0 4096(DI)(AX*1)
	STEP(0, Y0)
	STEP(32, Y1)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JLT        step

	VPADDD       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPADDD       X1, X0, X0
	VMOVD        X0, (DX)
	ADDQ         $4, DX
	ADDQ         BX, DI
	DECQ         CX
	JNZ          row
	VZEROUPPER
	RET
