#include "analysis/regions/go_runtime.h"

#include <string.h>

#include "symbols/facts.h"

struct turning_function {
    const char *name;
    enum go_turn at_entry, at_load, at_indirect_jump;
    uint64_t entry; // its offset
};

// From the runtime's asm_amd64.s and proc.go.
static const struct turning_function known[] = {
    {"runtime.mcall", .at_entry = GO_PARK},
    {"runtime.morestack", .at_entry = GO_PARK},
    {"runtime.schedule", .at_entry = GO_SCHEDULE},
    {"runtime.gogo", .at_load = GO_CHOOSE, .at_indirect_jump = GO_RESUME},
    {"gogo", .at_load = GO_CHOOSE, .at_indirect_jump = GO_RESUME}, // its second half, from Go 1.17
    {"runtime.systemstack", .at_load = GO_SYSTEM_CALL},
    {"runtime.asmcgocall", .at_load = GO_SYSTEM_CALL},
    {"runtime.cgocallback", .at_load = GO_CALLBACK},
};

// Assembly functions have a suffix in the ELF symbol table, and none in Go's own.
static bool is_named(const struct symbol *symbol, const char *name)
{
    size_t length = strlen(name);

    return strncmp(symbol->name, name, length) == 0 &&
           (!symbol->name[length] || strcmp(symbol->name + length, ".abi0") == 0);
}

void go_runtime_find(struct go_runtime *runtime, const struct xtrace_module *module)
{
    const struct table *table = symbols_table(module);
    bool is_go = false;

    ARRAY_FOR_EACH(symbol, table->symbols)
        is_go |= is_named(symbol, "runtime.morestack");
    for (size_t i = 0; is_go && i < COUNT_OF(known); i++) {
        ARRAY_FOR_EACH(symbol, table->symbols) {
            if (!is_named(symbol, known[i].name))
                continue;

            struct turning_function found = known[i];
            found.entry = symbols_offset(module, symbol->start);

            uintptr_t function = (uintptr_t)symbols_function(module, found.entry);
            if (!map_get(&runtime->functions, function))
                map_put(&runtime->functions, function, xmemdup(&found, sizeof found));
        }
    }
}

void go_runtime_finish(struct go_runtime *runtime)
{
    map_finish_and_free(&runtime->functions);
}

enum go_turn go_runtime_turn(const struct go_runtime *runtime, const struct xtrace_insn *insn,
                             bool loads_rsp)
{
    const struct turning_function *function =
        map_get(&runtime->functions, (uintptr_t)symbols_function(insn->module, insn->offset));

    if (!function)
        return GO_NO_TURN;
    if (insn->offset == function->entry)
        return function->at_entry;
    if (insn->op->branch == XTRACE_INDIRECT_BRANCH)
        return function->at_indirect_jump;
    return loads_rsp ? function->at_load : GO_NO_TURN;
}
