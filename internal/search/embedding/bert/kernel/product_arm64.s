#include "textflag.h"

// A tile is six rows of sums, each in four registers, a to d.

#define START(a, b, c, d) \
	VLD1R.P 4(R3), [a.S4]; \
	VMOV    a.B16, b.B16;  \
	VMOV    a.B16, c.B16;  \
	VMOV    a.B16, d.B16

#define ACCUMULATE(weights, a, b, c, d) \
	VLD1R.P 4(weights), [V28.S4]; \
	VFMLA   V28.S4, V24.S4, a.S4; \
	VFMLA   V28.S4, V25.S4, b.S4; \
	VFMLA   V28.S4, V26.S4, c.S4; \
	VFMLA   V28.S4, V27.S4, d.S4

#define STORE(a, b, c, d) VST1.P [a.S4, b.S4, c.S4, d.S4], 64(R0)

TEXT ·tileNEON(SB), NOSPLIT, $0-40
	MOVD out+0(FP), R0
	MOVD in+8(FP), R1
	MOVD columns+32(FP), R2
	MOVD bias+24(FP), R3
	MOVD weights+16(FP), R4 // R4 to R9 walk the six rows of weights
	ADD  R2<<2, R4, R5
	ADD  R2<<2, R5, R6
	ADD  R2<<2, R6, R7
	ADD  R2<<2, R7, R8
	ADD  R2<<2, R8, R9
	START(V0, V1, V2, V3)
	START(V4, V5, V6, V7)
	START(V8, V9, V10, V11)
	START(V12, V13, V14, V15)
	START(V16, V17, V18, V19)
	START(V20, V21, V22, V23)

column:
	VLD1.P 64(R1), [V24.S4, V25.S4, V26.S4, V27.S4]
	ACCUMULATE(R4, V0, V1, V2, V3)
	ACCUMULATE(R5, V4, V5, V6, V7)
	ACCUMULATE(R6, V8, V9, V10, V11)
	ACCUMULATE(R7, V12, V13, V14, V15)
	ACCUMULATE(R8, V16, V17, V18, V19)
	ACCUMULATE(R9, V20, V21, V22, V23)
	SUBS $1, R2
	BNE  column

	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	STORE(V16, V17, V18, V19)
	STORE(V20, V21, V22, V23)
	RET
