//go:build !purego

#include "textflag.h"

// These follow exp, geluGo, softmaxGo and addNormGo, eight lanes at a time.

#define ONE constants<>+0(SB)
#define FLOOR constants<>+4(SB)
#define LOG2E constants<>+8(SB)
#define LN2 constants<>+12(SB)
#define EXP2 constants<>+16(SB)
#define EXP3 constants<>+20(SB)
#define EXP4 constants<>+24(SB)
#define EXP5 constants<>+28(SB)
#define EXP6 constants<>+32(SB)
#define MINUSHALF constants<>+36(SB)
#define TAIL0 constants<>+40(SB)
#define TAIL1 constants<>+44(SB)
#define TAIL2 constants<>+48(SB)
#define TAIL3 constants<>+52(SB)
#define TAIL4 constants<>+56(SB)
#define TAIL5 constants<>+60(SB)

DATA ONE/4, $(1.0)
DATA FLOOR/4, $(-60.0)
DATA LOG2E/4, $(1.44269504089)
DATA LN2/4, $(0.69314718056)
DATA EXP2/4, $(0.5)
DATA EXP3/4, $(0.16666666667)
DATA EXP4/4, $(0.04166666667)
DATA EXP5/4, $(0.00833333333)
DATA EXP6/4, $(0.00138888889)
DATA MINUSHALF/4, $(-0.5)
DATA TAIL0/4, $(0.2316419)
DATA TAIL1/4, $(0.127414796)
DATA TAIL2/4, $(-0.142248368)
DATA TAIL3/4, $(0.7107068705)
DATA TAIL4/4, $(-0.7265760135)
DATA TAIL5/4, $(0.5307027145)
GLOBL constants<>(SB), RODATA|NOPTR, $64

#define LOADEXP \
	VBROADCASTSS ONE, Y15; \
	VBROADCASTSS FLOOR, Y14; \
	VBROADCASTSS LOG2E, Y13; \
	VBROADCASTSS LN2, Y12

// HORNER sets Y1 to Y1*x + c.
#define HORNER(x, c) \
	VBROADCASTSS c, Y3; \
	VFMADD213PS  Y3, x, Y1

// EXP sets Y0 to exp(Y0), and overwrites Y1 to Y3.
#define EXP \
	VMAXPS       Y0, Y14, Y0; \
	VMULPS       Y13, Y0, Y2; \
	VCVTPS2DQ    Y2, Y2; \
	VCVTDQ2PS    Y2, Y1; \
	VFNMADD231PS Y12, Y1, Y0; \
	VBROADCASTSS EXP6, Y1; \
	HORNER(Y0, EXP5); \
	HORNER(Y0, EXP4); \
	HORNER(Y0, EXP3); \
	HORNER(Y0, EXP2); \
	VFMADD213PS  Y15, Y0, Y1; \
	VFMADD213PS  Y15, Y0, Y1; \
	VPSLLD       $23, Y2, Y2; \
	VPADDD       Y2, Y1, Y0

// NEXT steps SI to the next row, and loops until it reaches DX.
#define NEXT(label) \
	ADDQ $64, SI; \
	CMPQ SI, DX; \
	JB   label

// func geluAVX2(panel *float32, rows int)
TEXT ·geluAVX2(SB), NOSPLIT, $0-16
	MOVQ         panel+0(FP), SI
	MOVQ         rows+8(FP), CX
	SHLQ         $1, CX
	LOADEXP
	VBROADCASTSS MINUSHALF, Y11
	VBROADCASTSS TAIL0, Y10
	VXORPS       Y9, Y9, Y9

loop:
	VMOVUPS      (SI), Y4
	VSUBPS       Y4, Y9, Y5
	VMAXPS       Y4, Y5, Y5  // size
	VMOVAPS      Y15, Y6
	VFMADD231PS  Y10, Y5, Y6
	VDIVPS       Y6, Y15, Y6 // t
	VMULPS       Y4, Y4, Y0
	VMULPS       Y11, Y0, Y0
	EXP
	VBROADCASTSS TAIL5, Y1
	HORNER(Y6, TAIL4)
	HORNER(Y6, TAIL3)
	HORNER(Y6, TAIL2)
	HORNER(Y6, TAIL1)
	VMULPS       Y6, Y1, Y1
	VMULPS       Y1, Y0, Y0  // tail
	VMAXPS       Y4, Y9, Y4
	VFNMADD231PS Y5, Y0, Y4
	VMOVUPS      Y4, (SI)
	ADDQ         $32, SI
	DECQ         CX
	JNZ          loop
	VZEROUPPER
	RET

// func softmaxAVX2(half *float32, rows int, scale float32)
TEXT ·softmaxAVX2(SB), NOSPLIT, $0-20
	MOVQ         half+0(FP), DI
	MOVQ         rows+8(FP), DX
	VBROADCASTSS scale+16(FP), Y11
	SHLQ         $6, DX
	ADDQ         DI, DX
	LOADEXP
	MOVQ         DI, SI
	VMOVUPS      (SI), Y4

top:
	VMAXPS (SI), Y4, Y4
	NEXT(top)
	MOVQ   DI, SI
	VXORPS Y5, Y5, Y5

sum:
	VMOVUPS (SI), Y0
	VSUBPS  Y4, Y0, Y0
	VMULPS  Y11, Y0, Y0
	EXP
	VADDPS  Y0, Y5, Y5
	VMOVUPS Y0, (SI)
	NEXT(sum)
	MOVQ    DI, SI
	VDIVPS  Y5, Y15, Y5

divide:
	VMULPS  (SI), Y5, Y0
	VMOVUPS Y0, (SI)
	NEXT(divide)
	VZEROUPPER
	RET

// func addNormAVX2(half, delta, gain, bias *float32, rows int, epsilon float32)
TEXT ·addNormAVX2(SB), NOSPLIT, $0-44
	MOVQ         half+0(FP), DI
	MOVQ         delta+8(FP), BX
	MOVQ         gain+16(FP), R8
	MOVQ         bias+24(FP), R9
	MOVQ         rows+32(FP), DX
	VBROADCASTSS epsilon+40(FP), Y7
	VBROADCASTSS ONE, Y15
	VMOVQ        DX, X6
	VPBROADCASTD X6, Y6
	VCVTDQ2PS    Y6, Y6
	SHLQ         $6, DX
	ADDQ         DI, DX
	MOVQ         DI, SI
	VXORPS       Y4, Y4, Y4

mean:
	VMOVUPS (SI), Y0
	VADDPS  (BX), Y0, Y0
	VMOVUPS Y0, (SI)
	VADDPS  Y0, Y4, Y4
	ADDQ    $64, BX
	NEXT(mean)
	VDIVPS  Y6, Y4, Y4
	MOVQ    DI, SI
	VXORPS  Y5, Y5, Y5

variance:
	VSUBPS      (SI), Y4, Y0
	VFMADD231PS Y0, Y0, Y5
	NEXT(variance)
	VDIVPS      Y6, Y5, Y5
	VADDPS      Y7, Y5, Y5
	VSQRTPS     Y5, Y5
	VDIVPS      Y5, Y15, Y5
	MOVQ        DI, SI

apply:
	VMOVUPS      (SI), Y0
	VSUBPS       Y4, Y0, Y0
	VMULPS       Y5, Y0, Y0
	VBROADCASTSS (R8), Y1
	VBROADCASTSS (R9), Y2
	VFMADD213PS  Y2, Y1, Y0
	VMOVUPS      Y0, (SI)
	ADDQ         $4, R8
	ADDQ         $4, R9
	NEXT(apply)
	VZEROUPPER
	RET
