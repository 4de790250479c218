// Replays its input as a recording, into reports, filters and traces.
#include "cli/replay.h"
#include "invocation.h"
#include "target.h"

// A few bytes can stand for any number of rounds, so whatever takes events has a limit.
#define BOUNDED "--rep=each --limit=3k "

static const char *const uses[] = {
    "--regs --branches --mem --opcodes --flops --by=function --by=line --by=thread --by=process",
    "--format=callgrind --only-opcode=mov*,j*",
    "--format=json --only-function=* --marks --by=module",
    BOUNDED "--sync --footprint --format=csv",
    BOUNDED "--skip=9 --trace=xtr:/dev/null --trace=text:/dev/null --trace=sync:/dev/null",
    BOUNDED "--trace=champsim:/dev/null --trace=tejas:/dev/null --trace=lackey:/dev/null "
            "--trace=bbv,interval=9:/dev/null --trace=regcount:/dev/null --trace=leave:/dev/null",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct inventory inventory;
    static struct input input;
    struct invocation invocation;

    invocation_init(&invocation, "--replay %s %s", input_fill(&input, data, size),
                    uses[size % COUNT_OF(uses)]);
    replay_and_report(&invocation.options, &inventory);
    invocation_finish(&invocation);
    return 0;
}
