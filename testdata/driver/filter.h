// Seccomp filters for programs that check themselves.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "check.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(result) BPF_STMT(BPF_RET | BPF_K, result)

enum { ANY_ARGUMENT = -1 };

static inline void install_rules(struct sock_filter *rules, size_t size)
{
    struct sock_fprog filter = {size / sizeof *rules, rules};

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

// Gives one call that result, if it has that first argument, and allows all else.
static inline void filter_call(long number, int first_argument, unsigned result)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        LOAD(args[0]),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first_argument, 0, first_argument != ANY_ARGUMENT),
        RETURN(result),
        RETURN(SECCOMP_RET_ALLOW),
    };

    install_rules(rules, sizeof rules);
}
