# Nine instructions run, three of which differ only in their immediate.
# build: gcc -nostdlib -static -no-pie
	.globl _start
_start:	mov $5, %ecx
1:	add $1, %ebx
	add $2, %ebx
	add $3, %ebx
	dec %ecx
	jnz 1b
	xor %edi, %edi
	mov $60, %eax
	syscall
	add $4, %ebx
