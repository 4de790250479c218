#include "recording/leaks/leaks.h"

#include "decode/decode.h"
#include "symbols/symbol_names.h"
#include "symbols/symbols.h"
#include "tables/intern.h"

static const char *intern_and_free(char *text)
{
    const char *kept = intern(text);

    free(text);
    return kept;
}

static const char *function_of(const struct xtrace_insn *insn, bool inlined)
{
    const struct inline_scope *scope =
        inlined ? symbols_inline_scope(insn->module, insn->offset) : NULL;

    return scope ? intern_and_free(name_demangle(scope->symbol))
                 : intern(symbols_function_name(symbols_function(insn->module, insn->offset)));
}

static struct leak describe(const struct xtrace_insn *insn, enum leak_kind kind, bool inlined)
{
    struct source_line where = symbols_line(insn->module, insn->offset);
    char text[DECODE_TEXT_SIZE];

    return (struct leak){
        .kind = kind,
        .ip = insn->address,
        .function = function_of(insn, inlined),
        .place = intern_and_free(symbols_describe(insn)),
        .module = intern(insn->module->path),
        .disassembly = intern(decode_text(insn->op, insn->address, text)),
        .file = where.file ? intern(where.file) : NULL,
        .line = where.line,
    };
}

void leaks_count(struct leaks *leaks, const struct xtrace_insn *insn, enum leak_kind kind)
{
    uintptr_t index = (uintptr_t)map_get(&leaks->indices[kind], insn->address);

    if (!index) {
        ARRAY_PUSH(leaks->sites, describe(insn, kind, leaks->inlined));
        index = leaks->sites.count;
        map_put(&leaks->indices[kind], insn->address, (void *)index);
    }
    leaks->sites.items[index - 1].count++;
}

static int compare_leaks(const void *left, const void *right)
{
    const struct leak *a = left, *b = right;

    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->ip != b->ip)
        return a->ip < b->ip ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

void leaks_sort(struct leaks *leaks)
{
    ARRAY_SORT(leaks->sites, compare_leaks);
}

void leaks_finish(struct leaks *leaks)
{
    ARRAY_FINISH(leaks->sites);
    map_finish(&leaks->indices[LEAK_BRANCH]);
    map_finish(&leaks->indices[LEAK_ADDRESS]);
}
