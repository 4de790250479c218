# Paths that are as long as can be, of the instructions that take the models most code. Each is
# reached by a side exit of the last, so that both are written together.
	.globl _start
_start:	lea buffer(%rip), %rsi
	lea 4096(%rsi), %rdi
	mov %rsi, %rbx
	xor %ecx, %ecx
	jmp *first(%rip)
1:	.rept 38
	rep movsb
	.endr
	jrcxz 2f
	ud2
2:	.rept 38
	rep movsb
	.endr
	jrcxz 3f
	ud2
3:	.rept 39
	push %fs:(%rbx,%rcx,8)
	.endr
	jrcxz 4f
	ud2
4:
	mov $60, %eax
	xor %edi, %edi
	syscall
	.data
first:	.quad 1b
	.bss
buffer:	.skip 16384
