#include "textflag.h"

// A tile is six rows of sums, each in two registers, a and b.

#define START(bias, a, b) \
	VBROADCASTSS bias, a; \
	VMOVAPS      a, b

#define ACCUMULATE(weight, w, xa, xb, a, b) \
	VBROADCASTSS weight, w; \
	VFMADD231PS  w, xa, a;  \
	VFMADD231PS  w, xb, b

#define STORE(a, b, addressOfB) \
	VMOVUPS a, (DI);       \
	VMOVUPS b, addressOfB; \
	ADDQ    $64, DI

// Here a and b are the halves of one panel's row.
TEXT ·tileAVX2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ weights+16(FP), AX
	MOVQ bias+24(FP), DX
	MOVQ columns+32(FP), CX
	LEAQ (CX*4), R8     // bytes in a row of weights
	LEAQ (R8)(R8*2), BX
	ADDQ AX, BX         // the fourth row
	START(0(DX), Y0, Y1)
	START(4(DX), Y2, Y3)
	START(8(DX), Y4, Y5)
	START(12(DX), Y6, Y7)
	START(16(DX), Y8, Y9)
	START(20(DX), Y10, Y11)

column:
	VMOVUPS (SI), Y12
	VMOVUPS 32(SI), Y13
	ACCUMULATE((AX), Y14, Y12, Y13, Y0, Y1)
	ACCUMULATE((AX)(R8*1), Y14, Y12, Y13, Y2, Y3)
	ACCUMULATE((AX)(R8*2), Y14, Y12, Y13, Y4, Y5)
	ACCUMULATE((BX), Y14, Y12, Y13, Y6, Y7)
	ACCUMULATE((BX)(R8*1), Y14, Y12, Y13, Y8, Y9)
	ACCUMULATE((BX)(R8*2), Y14, Y12, Y13, Y10, Y11)
	ADDQ $64, SI
	ADDQ $4, AX
	ADDQ $4, BX
	DECQ CX
	JNZ  column

	STORE(Y0, Y1, 32(DI))
	STORE(Y2, Y3, 32(DI))
	STORE(Y4, Y5, 32(DI))
	STORE(Y6, Y7, 32(DI))
	STORE(Y8, Y9, 32(DI))
	STORE(Y10, Y11, 32(DI))
	VZEROUPPER
	RET

// Here a and b are the rows of two panels.
TEXT ·tilePairAVX512(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ weights+16(FP), AX
	MOVQ bias+24(FP), DX
	MOVQ columns+32(FP), CX
	LEAQ (CX*4), R8     // bytes in a row of weights
	LEAQ (R8)(R8*2), BX
	ADDQ AX, BX         // the fourth row
	MOVQ CX, R9
	SHLQ $6, R9         // bytes in a panel of in
	MOVQ rows+40(FP), R10
	SHLQ $6, R10        // bytes in a panel of out
	START(0(DX), Z0, Z1)
	START(4(DX), Z2, Z3)
	START(8(DX), Z4, Z5)
	START(12(DX), Z6, Z7)
	START(16(DX), Z8, Z9)
	START(20(DX), Z10, Z11)

column:
	VMOVUPS (SI), Z12
	VMOVUPS (SI)(R9*1), Z13
	ACCUMULATE((AX), Z14, Z12, Z13, Z0, Z1)
	ACCUMULATE((AX)(R8*1), Z14, Z12, Z13, Z2, Z3)
	ACCUMULATE((AX)(R8*2), Z14, Z12, Z13, Z4, Z5)
	ACCUMULATE((BX), Z14, Z12, Z13, Z6, Z7)
	ACCUMULATE((BX)(R8*1), Z14, Z12, Z13, Z8, Z9)
	ACCUMULATE((BX)(R8*2), Z14, Z12, Z13, Z10, Z11)
	ADDQ $64, SI
	ADDQ $4, AX
	ADDQ $4, BX
	DECQ CX
	JNZ  column

	STORE(Z0, Z1, (DI)(R10*1))
	STORE(Z2, Z3, (DI)(R10*1))
	STORE(Z4, Z5, (DI)(R10*1))
	STORE(Z6, Z7, (DI)(R10*1))
	STORE(Z8, Z9, (DI)(R10*1))
	STORE(Z10, Z11, (DI)(R10*1))
	VZEROUPPER
	RET
