#include "textflag.h"

TEXT ·begin(SB), NOSPLIT, $0-16
	MOVQ name_base+0(FP), DI
	MOVQ name_len+8(FP), DX
	BYTE $0x0f; BYTE $0x1f; BYTE $0x87; LONG $0x4e727478 // "xtrN"
	RET

TEXT ·end(SB), NOSPLIT, $0-0
	BYTE $0x0f; BYTE $0x1f; BYTE $0x87; LONG $0x45727478 // "xtrE"
	RET
