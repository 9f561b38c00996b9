#include "textflag.h"

// Each routine follows the Go function of its name. A Row takes two registers.

// LOAD_DECAY puts the polynomial of the decay at AX in Y8 to Y14, and its limit in Y7.
#define LOAD_DECAY \
	VBROADCASTSS 0(AX), Y8;   \
	VBROADCASTSS 4(AX), Y9;   \
	VBROADCASTSS 8(AX), Y10;  \
	VBROADCASTSS 12(AX), Y11; \
	VBROADCASTSS 16(AX), Y12; \
	VBROADCASTSS 20(AX), Y13; \
	VBROADCASTSS 24(AX), Y14; \
	VBROADCASTSS 28(AX), Y7

// DECAY sets Y1 to the decay at Y0, which it clamps. Y14, the constant term, is 1.
#define DECAY \
	VMINPS      Y0, Y7, Y0;  \
	VMOVAPS     Y8, Y1;      \
	VFMADD213PS Y9, Y0, Y1;  \
	VFMADD213PS Y10, Y0, Y1; \
	VFMADD213PS Y11, Y0, Y1; \
	VFMADD213PS Y12, Y0, Y1; \
	VFMADD213PS Y13, Y0, Y1; \
	VFMADD213PS Y14, Y0, Y1; \
	VMULPS      Y1, Y1, Y1;  \
	VMULPS      Y1, Y1, Y1;  \
	VMULPS      Y1, Y1, Y1;  \
	VMULPS      Y1, Y1, Y1;  \
	VDIVPS      Y1, Y14, Y1

// NEXT_ROW moves SI on, and repeats a loop until it reaches DX.
#define NEXT_ROW(loop) \
	ADDQ $64, SI; \
	CMPQ SI, DX;  \
	JB   loop

// BOUNDS turns DX from a count of rows at DI into their end, and points SI at the first.
#define BOUNDS \
	SHLQ $6, DX; \
	ADDQ DI, DX; \
	MOVQ DI, SI

#define GELU(x) \
	VMOVUPS      x, Y2;      \
	VSUBPS       Y2, Y5, Y3; \
	VMAXPS       Y2, Y3, Y3; \
	VMOVAPS      Y3, Y0;     \
	DECAY;                   \
	VADDPS       Y3, Y2, Y2; \
	VFNMADD231PS Y3, Y1, Y2; \
	VMULPS       Y6, Y2, Y2; \
	VMOVUPS      Y2, x

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ   x+0(FP), DI
	MOVQ   rows+8(FP), DX
	MOVQ   tails+16(FP), AX
	BOUNDS
	LOAD_DECAY
	VXORPS Y5, Y5, Y5
	VADDPS Y14, Y14, Y6
	VDIVPS Y6, Y14, Y6      // a half

row:
	GELU(0(SI))
	GELU(32(SI))
	NEXT_ROW(row)
	VZEROUPPER
	RET

#define EXPONENTIATE(x, largest, sum) \
	VSUBPS  x, largest, Y0; \
	DECAY;                  \
	VADDPS  Y1, sum, sum;   \
	VMOVUPS Y1, x

TEXT ·softmaxAVX2(SB), NOSPLIT, $0-24
	MOVQ    x+0(FP), DI
	MOVQ    rows+8(FP), DX
	MOVQ    exp+16(FP), AX
	BOUNDS
	LOAD_DECAY
	VMOVUPS (SI), Y2
	VMOVUPS 32(SI), Y3

largest:
	VMAXPS (SI), Y2, Y2
	VMAXPS 32(SI), Y3, Y3
	NEXT_ROW(largest)

	MOVQ   DI, SI
	VXORPS Y4, Y4, Y4
	VXORPS Y5, Y5, Y5

exponentiate:
	EXPONENTIATE(0(SI), Y2, Y4)
	EXPONENTIATE(32(SI), Y3, Y5)
	NEXT_ROW(exponentiate)

	MOVQ   DI, SI
	VDIVPS Y4, Y14, Y4
	VDIVPS Y5, Y14, Y5

divide:
	VMULPS  (SI), Y4, Y0
	VMULPS  32(SI), Y5, Y1
	VMOVUPS Y0, (SI)
	VMOVUPS Y1, 32(SI)
	NEXT_ROW(divide)
	VZEROUPPER
	RET

#define ADD_RESIDUAL(x, residual, sum) \
	VMOVUPS x, Y0;            \
	VADDPS  residual, Y0, Y0; \
	VMOVUPS Y0, x;            \
	VADDPS  Y0, sum, sum

TEXT ·addAndMeasureAVX2(SB), NOSPLIT, $0-40
	MOVQ         x+0(FP), DI
	MOVQ         residual+8(FP), BX
	MOVQ         rows+16(FP), DX
	VXORPS       Y2, Y2, Y2
	VXORPS       Y3, Y3, Y3
	VXORPS       Y4, Y4, Y4
	VXORPS       Y5, Y5, Y5
	VCVTSI2SSQ   DX, X2, X6
	VBROADCASTSS X6, Y6
	BOUNDS

add:
	ADD_RESIDUAL(0(SI), 0(BX), Y2)
	ADD_RESIDUAL(32(SI), 32(BX), Y3)
	ADDQ $64, BX
	NEXT_ROW(add)

	MOVQ   DI, SI
	VDIVPS Y6, Y2, Y2
	VDIVPS Y6, Y3, Y3

square:
	VSUBPS      (SI), Y2, Y0
	VSUBPS      32(SI), Y3, Y1
	VFMADD231PS Y0, Y0, Y4
	VFMADD231PS Y1, Y1, Y5
	NEXT_ROW(square)

	MOVQ    mean+24(FP), AX
	VMOVUPS Y2, (AX)
	VMOVUPS Y3, 32(AX)
	MOVQ    squares+32(FP), AX
	VMOVUPS Y4, (AX)
	VMOVUPS Y5, 32(AX)
	VZEROUPPER
	RET

#define RESCALE(x, mean, factor) \
	VMOVUPS     x, Y0;          \
	VSUBPS      mean, Y0, Y0;   \
	VMULPS      factor, Y0, Y0; \
	VFMADD213PS Y2, Y1, Y0;     \
	VMOVUPS     Y0, x

TEXT ·rescaleAVX2(SB), NOSPLIT, $0-48
	MOVQ x+0(FP), DI
	MOVQ rows+8(FP), DX
	MOVQ mean+16(FP), AX
	MOVQ factor+24(FP), BX
	MOVQ scale+32(FP), R8
	MOVQ shift+40(FP), R9
	BOUNDS

row:
	VBROADCASTSS (R8), Y1
	VBROADCASTSS (R9), Y2
	RESCALE(0(SI), 0(AX), 0(BX))
	RESCALE(32(SI), 32(AX), 32(BX))
	ADDQ         $4, R8
	ADDQ         $4, R9
	NEXT_ROW(row)
	VZEROUPPER
	RET
