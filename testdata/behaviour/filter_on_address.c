// A seccomp filter that lets a call through only from the program's own code.
// build: gcc -O1 -static
#include "../driver/filter.h"

int main(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
        RETURN(SECCOMP_RET_KILL_PROCESS),
        RETURN(SECCOMP_RET_ALLOW),
    };

    install_rules(rules, sizeof rules);
    CHECK(getppid() >= 0);
    say("ok");
    return 0;
}
