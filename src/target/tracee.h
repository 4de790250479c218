// ptrace requests on one stopped thread.
//
// SIGKILL can take a thread out of any stop. A request then does nothing and returns false, if it
// returns anything, and the next wait tells of the thread's end. Any other error of a request is a
// failure, as in util/failure.h.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include "decode/evaluate.h"

// A set of signals as the kernel has it.
typedef uint64_t signal_set;
#define SIGNAL_BIT(signal) ((signal_set)1 << ((signal)-1))

// The kernel's own error numbers, which only a tracer sees.
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

enum { TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000, CODE_SEGMENT_64 = 0x33 };

// Starts tracing a running thread, and all that it creates. Sets errno on failure.
bool tracee_seize(pid_t tid, bool dies_with_us);
// Prints why tracee_seize has just failed, with the remedy if one is known.
void tracee_explain_refusal(const char *name, pid_t pid, bool own_child);

// `how` is PTRACE_CONT, PTRACE_SYSCALL, PTRACE_SINGLESTEP, PTRACE_LISTEN or PTRACE_DETACH.
bool tracee_resume(pid_t tid, enum __ptrace_request how, int signal);
// Makes a thread stop soon. One that is stopped already stops again once it is resumed, after the
// delivery of any signal that it is resumed with, and before its next instruction.
void tracee_interrupt(pid_t tid);

bool tracee_get_registers(pid_t tid, struct user_regs_struct *regs);
// Leaves the segment bases as they are, unless registers_have_settable_bases.
bool tracee_set_registers(pid_t tid, const struct user_regs_struct *regs);
bool tracee_get_vectors(pid_t tid, struct vector_state *vectors);
bool tracee_get_x87(pid_t tid, struct user_fpregs_struct *x87);

bool tracee_get_mask(pid_t tid, signal_set *mask);
// This cancels the kernel's plan to put back the mask that sigsuspend and its like replaced.
void tracee_set_mask(pid_t tid, signal_set mask);

bool tracee_get_signal(pid_t tid, siginfo_t *info);
void tracee_set_signal(pid_t tid, const siginfo_t *info);
// Whether the signal comes from the instruction that the thread ran last: a fault or a trap.
bool signal_is_synchronous(const siginfo_t *info);
// Whether such a signal is queued. It is delivered before any other, once the thread is resumed.
bool tracee_has_synchronous_signal(pid_t tid);

// The new thread's id at STOP_CLONE, the former id at STOP_EXEC; 0 on failure.
pid_t tracee_event_tid(pid_t tid);

// A general register by its number in an encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8...
unsigned long long *registers_general(struct user_regs_struct *regs, unsigned number);
// A program can give fs and gs any base, but the kernel lets a tracer set only user addresses.
bool registers_have_settable_bases(const struct user_regs_struct *regs);
struct cpu_state registers_to_cpu_state(struct user_regs_struct *regs);
