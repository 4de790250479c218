// To cover a new sequence, add a snippet that leads to it. Keep it short: the test takes time with
// the square of its length. At DETAIL_PROBES, every `nop`, `ret` and `syscall` has probes.
#include "snippets.h"

.macro snippet name, place=NEAR, needs=BASELINE
	ud2
	.pushsection .rodata.str, "a"
.Lname\@: .asciz "\name"
	.section .data.rel.ro
	.quad .Lname\@
	.long .Lstart\@ - snippet_image
	.short \place, \needs
	.popsection
	.balign 16, 0xcc
.Lstart\@:
.endm

	.section .data.rel.ro, "aw"
	.balign 8
	.globl snippets, snippet_image
snippets:

	.section .rodata.image, "a"
	.balign 4096
snippet_image:
just_return:
	ret

snippet copies
	add %rcx, %rax
	push %rax
	mov %fs:0, %rdx
	nop
	adc 8(%rbx), %rcx
	pop 16(%rbx)

.macro relative_operands
	add value(%rip), %rdi
	lea value(%rip), %rcx
	adcl $5, value(%rip)
	movups value(%rip), %xmm9
	lea 1f(%rip), %rax
	mov %rax, pointer(%rip)
	jmp *pointer(%rip)
1:
.endm

snippet near_operands
	relative_operands
snippet low_operands, LOW
	relative_operands
snippet far_operands, FAR
	relative_operands

// With the models inline, a snippet runs ten times as many instructions. So only these few are run
// that way unless others are asked for.
snippet models_of_caches
	push 28(%rbx)
	seto 44(%rbx)
	mov 20(%rbx), %al

// Sums that take rax for an index while it is the base, and that must leave the flags alone.
snippet models_of_sums
	mov %rbx, %rax
	mov $3, %edx
	cmp %rbx, %rax
	mov 1(%rax, %rdx, 8), %dl
	mov $0, %edx
	mov %fs:(%rdx), %sil

snippet models_of_rounds
	lea 31(%rbx), %rdi
	mov %rbx, %rsi
	mov $2, %ecx
	rep movsb

snippet models_of_branches
	mov $0x7f, %al
	inc %al
	jno 1f
	jo 1f
1:	lea 2f(%rip), %rcx
	jmp *%rcx
2:

snippet live_flags
	mov $2, %ecx
	stc
1:	adc %rcx, %rax
	dec %ecx
	jnz 1b
	jz 2f
	nop
2:	sbb %rdx, %rdx

// `dec` replaces all flags but the carry, which must get through the exit in front of it.
snippet live_carry
	mov $2, %ecx
	stc
1:	dec %ecx
	jnz 1b
	setc %al

snippet dead_flags
	mov $3, %ecx
1:	cmp $2, %ecx
	je 2f
	sub $1, %ecx
	jz 3f
	jmp 1b
2:	sub $1, %ecx
	jmp 1b
3:	xor %eax, %eax

snippet loop_and_jrcxz
	mov $2, %ecx
1:	jrcxz 2f
	loop 1b
	jecxz 2f
	nop
2:	loope 3f
3:

snippet call_and_return
	call 1f
	push %rax
	call 2f
	ud2
1:	ret
2:	ret $8

// The branch keeps a hot path from inlining the call. The last return finds no landing.
snippet paired_calls
	lea 3f(%rip), %rax
	push %rax
	call 1f
	call 1f
1:	xor $1, %edx
	test $1, %dl
	jnz 2f
	ret
2:	ret
3:

// A hot path inlines both calls, and the last round leaves it inside them.
snippet late_calls
	mov $3, %edx
1:	call 2f
	jnz 1b
	jmp 5f
2:	call 3f
	ret
3:	dec %edx
	jz 4f
	ret
4:	ret
5:

// The return comes to the call's landing, since the low bytes of the two addresses agree.
snippet wrong_landing
	call 1f
	nop
	ud2
1:	addq $TWIN_DISTANCE, (%rsp)
	ret

// Fragments that use r11 lead to others that have it borrowed, and back.
snippet r11_changes_hands
	call 1f
2:	add $1, %r11
	jnc 3f
1:	mov $2, %ecx
	ret
3:	dec %ecx
	jnz 2b

snippet indirect_branches
	lea 1f(%rip), %rcx
	mov %rcx, 24(%rbx)
	call *24(%rbx)
	ud2
1:	pop %rax
	jmp *%rax

// The second lookup finds a fragment that is there already.
snippet known_target
	lea 1f(%rip), %rax
	mov $2, %ecx
	test %ecx, %ecx
	jnz 1f
	ud2
1:	dec %ecx
	jz 2f
	jmp *%rax
2:

snippet shared_chain
	lea just_return(%rip), %rax
	lea TWIN_DISTANCE(%rax), %rcx
	call *%rcx
	call *%rax
	call *%rcx

// The `ret` that starts each image (see `places` in subject.c) and each twin is on the same chain,
// which has no room for them all. The last call finds its target in the overflow table.
snippet overflowing_chain
.irp image, 0x555554400000, 0x555554000000, 0x20000000, 0x545000000000
	movabs $\image, %rax
	call *%rax
	add $TWIN_DISTANCE, %rax
	call *%rax
.endr
	call *%rax

// A hot path expects the last target, and is wrong the first time.
snippet wrong_guess
	lea 2f(%rip), %rax
	lea 3f(%rip), %rdx
	test %eax, %eax
	jnz 1f
	ud2
1:	jmp *%rax
2:	mov %rdx, %rax
	test %eax, %eax
	jnz 1b
3:	nop

snippet rep_upwards
	lea 32(%rbx), %rdi
	mov %rbx, %rsi
	mov $2, %ecx
	rep movsb
	rep stosq

snippet rep_downwards
	lea 64(%rbx), %rdi
	mov $3, %ecx
	std
	rep stosw
	cld

snippet rep_that_ends_early
	lea text(%rip), %rdi
	mov $'b', %al
	mov $9, %ecx
	repne scasb
	setz %dl

snippet rep_that_faults
	lea -2(%rsp), %rdi
	mov $5, %ecx
	rep stosb

snippet gather, NEAR, AVX2
	vmovups lanes(%rip), %ymm1
	vmovups mask(%rip), %ymm10
	vpxor %ymm0, %ymm0, %ymm0
	vpgatherdd %ymm10, (%rbx, %ymm1, 4), %ymm0

// The mask has more elements than the two lanes, and the base is a register that we borrow.
snippet narrow_gather, NEAR, AVX2
	vmovups wide_lanes(%rip), %ymm9
	vmovups mask(%rip), %ymm2
	vpxor %ymm0, %ymm0, %ymm0
	mov %rbx, %rcx
	vpgatherqd %xmm2, 24(%rcx, %xmm9, 8), %xmm0

snippet gather_with_no_base, NEAR, AVX2
	vmovups lanes(%rip), %ymm1
	vmovups mask(%rip), %ymm2
	vpxor %ymm0, %ymm0, %ymm0
	vpgatherdq %xmm2, %fs:-8(, %xmm1, 8), %xmm0

snippet gather_that_faults, NEAR, AVX2
	vmovups lanes(%rip), %ymm1
	vmovups mask(%rip), %ymm2
	vpxor %ymm0, %ymm0, %ymm0
	vpgatherdd %ymm2, -16(%rsp, %ymm1, 4), %ymm0

// The manuals let it change its mask all the same.
snippet gather_that_faults_at_once, NEAR, AVX2
	vmovups lanes(%rip), %ymm1
	vmovups wide_lanes(%rip), %ymm2
	vpxor %ymm0, %ymm0, %ymm0
	vpgatherdd %ymm2, (%rsp, %ymm1, 4), %ymm0

.macro avx512_operands mask
	vmovups lanes(%rip), %zmm17
	vmovups value(%rip), %zmm20
	mov $\mask, %eax
	kmovw %eax, %k5
.endm

snippet avx512_gather, NEAR, AVX512
	avx512_operands 0xb20d
	stc
	vpgatherdd 8(%rbx, %zmm17, 4), %zmm20{%k5}
	adc %rdx, %rcx

// The mask has more bits than the four lanes.
snippet narrow_scatter, NEAR, AVX512
	avx512_operands 0xff5b
	vmovups wide_lanes(%rip), %zmm9
	mov %rbx, %rax
	vpscatterqd %xmm20, 64(%rax, %ymm9, 8){%k5}

snippet scatter_that_faults, NEAR, AVX512
	avx512_operands 0xd629
	vpscatterdd %zmm20, -44(%rsp, %zmm17, 4){%k5}

snippet avx512_gather_that_faults, NEAR, AVX512
	avx512_operands 0xd629
	vpgatherdd -44(%rsp, %zmm17, 4), %zmm20{%k5}

snippet scatter_into_code, WRITABLE, AVX512
	avx512_operands 1
	lea 1f + 1(%rip), %rdx
	vpscatterdd %zmm20, (%rdx, %zmm17, 4){%k5}
1:	mov $1, %esi

snippet values_in_memory
	mov %ch, 1(%rbx)
	xadd %ecx, (%rbx)
	mov %rbx, %rdi
	stosq
	rol %cl, %r11
	setc -1(%rdi)

snippet values_in_other_registers
	movups (%rbx), %xmm10
	fldt (%rbx)
	fstpt 16(%rbx)

snippet masked_by_signs, NEAR, AVX2
	vmovups mask(%rip), %ymm3
	stc
	vmaskmovpd %xmm3, %xmm3, (%rbx)
	vmaskmovps (%rbx), %ymm3, %ymm3
	adc %rdx, %rcx

snippet masked_bytes
	movups mask(%rip), %xmm9
	mov %rbx, %rdi
	maskmovdqu %xmm9, %xmm9

snippet masked_far_away, FAR, AVX512
	avx512_operands 0xb20d
	vpcmpeqd lanes(%rip), %zmm17, %k5{%k5}
	vaddsd value(%rip), %xmm20, %xmm20{%k5}

snippet masked_by_nothing, NEAR, AVX512
	avx512_operands 0
	vpaddd (%rsp){1to16}, %zmm20, %zmm20{%k5}

snippet masked_at_an_edge, NEAR, AVX512
	avx512_operands 0x5
	vpcompressd %zmm17, -8(%rsp){%k5}
	vmovdqu32 -8(%rsp), %zmm20{%k5}

// With spans, a check is long if it misses. So only these are run that way unless others are asked
// for: checks in front of an instruction and at an exit, of saved registers and under a mask.
snippet spans_before_a_sum, NEAR, FILTER
	mov %rbx, %rax
	mov 60(%rax), %rax
	push %rax
	add %rax, %rcx

snippet spans_at_an_exit, NEAR, FILTER
	mov $64, %r11d
	cmp %rax, -4(%rbx, %r11, 2)
	jne 1f
1:	adc %rcx, %rdx

snippet spans_under_a_mask, NEAR, AVX2
	vmovups mask(%rip), %ymm3
	vmaskmovps 60(%rbx), %ymm3, %ymm3

// For sums of calls. The second call from a place is counted at one exit; or it is hidden at one and
// counted at the next; or it is hidden, and then shown since it returns 1.
.macro call_twice
	mov $2, %ecx
	xor %eax, %eax
1:	call 2f
	loop 1b
	ud2
2:	nop
.endm

snippet sums_at_once, NEAR, FILTER
	call_twice
	ret

snippet sums_in_two_parts, NEAR, FILTER
	lea 3f(%rip), %rsi
	call_twice
	jmp *%rsi
3:	ret

snippet sums_of_a_failure, NEAR, FILTER
	lea 3f(%rip), %rsi
	call_twice
	jmp *%rsi
3:	cmp $1, %ecx
	sete %al
	ret

snippet system_call
	mov $102, %eax // getuid
	syscall
	adc %rcx, %r11

snippet watched_system_call
	mov $14, %eax // rt_sigprocmask, with a wrong size
	syscall
	nop

// The fragment pays at the `sub`, so the first of these runs unpaid.
snippet time_stamps, NEAR, BUDGET
	rdtsc
	sub %rax, %r8
	rdtscp
	jz 1f
	pause
1:	nop
	mov $102, %eax // getuid
	syscall
	adc %rcx, %r11

snippet declined
	add %rax, %rcx
	mov %gs:(%rbx), %rdx
	nop

snippet faulting_call
	inc %rax
	call *(%rsp)

snippet guarded, WRITABLE
	add $1, %eax
	mov %rax, value(%rip)
	jnz 1f
	nop
1:	cltq

// It is long enough to be compared with `cmp`, while the flags wait in rax.
snippet guarded_with_flags, WRITABLE
	stc
	inc %eax
	adc %r11, %rdx
	add $1, %ecx
	movabs $0x1122334455667788, %rsi
	jmp 1f
	ud2
1:	xor %r11d, %r11d

// Each round enters the guard with other registers borrowed.
snippet guarded_loop, WRITABLE
	mov $3, %eax
1:	dec %eax
	jz 2f
	test $1, %al
	jnz 1b
	mov %eax, %r11d
	jmp 1b
2:

// The overflow flag and the carry are live across the second guard, whose bytes have changed.
snippet changing_with_flags, WRITABLE
	mov $0x80, %al
	add %al, 1f + 2(%rip)
1:	movabs $0x1122334455667788, %rsi
	movabs $0x1122334455667788, %rdi
	seto %cl

// The window of the hot path's stores has the data in it, but not the thread's own memory.
snippet checked_stores, WRITABLE
	mov %fs:0, %rcx
	mov %rcx, (%rcx)
	mov %rcx, (%rcx)
	push %rcx
	mov $1, %r11d
	mov %eax, 8(%rbx,%r11,4)
	nop

// The store changes the loop's first instruction, while its lease lasts.
snippet changing_loop, WRITABLE
	mov $3, %ecx
	lea 1f + 1(%rip), %rdx
1:	add $1, %al
	mov %cl, (%rdx)
	dec %ecx
	jnz 1b

snippet changing_far_ahead, WRITABLE
	incb 1f + 1(%rip)
	xor %ecx, %ecx
	movabs $0x1122334455667788, %rsi
1:	mov $1, %al

snippet changing, WRITABLE
	incb 1f + 1(%rip)
1:	mov $1, %al

	ud2

	.org CODE_BYTES
value:	.quad 0x1122334455667788, 0x99aabbccddeeff00
	.skip 112
pointer: .quad 0
text:	.ascii "aabb"
lanes:	.long 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
wide_lanes: .quad -2, 1, 0, -5, 0, 0, 0, 0
mask:	.long -1, 0, -1, -1, 0, -1, 0, -1
	.org IMAGE_BYTES

	.section .data.rel.ro
	.quad 0, 0
	.section .note.GNU-stack, "", @progbits
