#include "decode/forms.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "decode/draft.h"
#include "decode/mnemonics.h"
#include "decode/registers.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/map.h"

// All that a form depends on. It has no padding, so that it can be hashed and compared as bytes.
struct key {
    char mnemonic[MNEMONIC_SIZE];
    uint8_t unit, scheme, map, vector_size, operand_count;
    bool has_memory, has_mmx, has_vector;
};

struct form_entry {
    struct key key;
    struct form form;
};

static struct key key_of(const struct parsed *parsed)
{
    const struct encoding *encoding = &parsed->encoding;
    struct key key = {.scheme = encoding->scheme, .operand_count = parsed->operand_count};
    bool has_memory = false;

    stpncpy(key.mnemonic, parsed->mnemonic, sizeof(key.mnemonic));
    if (encoding->map == MAP_PRIMARY) {
        key.unit = encoding_is_x87(encoding) ? UNIT_X87 : UNIT_GENERAL;
        return key;
    }
    for (unsigned i = 0; i < parsed->operand_count; i++) {
        const struct operand *operand = &parsed->operands[i];

        has_memory |= operand->kind == OPERAND_MEMORY;
        if (operand->kind == OPERAND_REGISTER) {
            uint8_t kind = xtrace_register(operand->reg)->kind;

            key.has_mmx |= kind == XTRACE_REGISTER_X87;
            key.has_vector |= kind == XTRACE_REGISTER_VECTOR || kind == XTRACE_REGISTER_MASK;
        }
    }
    // A conversion from memory to a general register names no vector.
    if (key.has_mmx || key.has_vector || strstr(key.mnemonic, "cvt")) {
        key.unit = encoding->scheme == SCHEME_LEGACY ? UNIT_SSE : UNIT_AVX;
        key.map = encoding->map;
        key.vector_size = encoding->vector_size;
        key.has_memory = has_memory;
    }
    return key;
}

static uint64_t hash_of(const struct key *key)
{
    uint64_t words[sizeof(*key) / sizeof(uint64_t)];
    uint64_t hash = HASH_START;

    _Static_assert(sizeof(words) == sizeof(*key), "a key is whole words");
    memcpy(words, key, sizeof(words));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        hash = hash_mix(hash, words[i]);
    return hash;
}

static void read_accesses(const char *letters, uint8_t access[MAX_OPERANDS])
{
    memset(access, ACCESS_READ, MAX_OPERANDS);
    for (size_t i = 0; letters[i]; i++)
        access[i] = letters[i] == 'w'   ? ACCESS_WRITE
                    : letters[i] == 'x' ? ACCESS_BOTH
                    : letters[i] == '-' ? ACCESS_NONE
                                        : ACCESS_READ;
}

static void read_registers(const char *names, struct implicit_register *list)
{
    char *copy = xstrdup(names ? names : "");
    char *rest;

    for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest), list++) {
        list->sizing = *name == '<'   ? SIZED_AS_OPERAND
                       : *name == '@' ? SIZED_AS_ADDRESS
                                      : SIZED_AS_NAMED;
        list->reg = register_named(name + (list->sizing != SIZED_AS_NAMED));
        assert(list->reg);
    }
    free(copy);
}

static void work_out(struct form_entry *entry, const struct encoding *encoding)
{
    const struct key *key = &entry->key;
    struct form *form = &entry->form;

    form->unit = key->unit;
    form->mnemonic = mnemonic_canonical(key->mnemonic);
    form->family = family_find(form->unit, form->mnemonic, key->operand_count);
    if (!form->family)
        return;
    read_accesses(form->family->operands, form->access);
    read_registers(form->family->reads, form->reads);
    read_registers(form->family->writes, form->writes);
    if (form->family->extension)
        form->extension = form->family->extension;
    else if (form->unit == UNIT_SSE || form->unit == UNIT_AVX)
        form->extension =
            mnemonic_vector_extension(form->mnemonic, encoding, !key->has_vector, key->has_memory);
    else
        form->extension = form->unit == UNIT_X87 ? "x87" : "base";
}

const struct form *form_find(struct decoder *decoder, const struct parsed *parsed)
{

    struct key key = key_of(parsed);
    uint64_t slot = hash_of(&key);
    struct form_entry *entry;

    MAP_FOR_EACH_CANDIDATE(entry, &decoder->forms, slot) {
        if (!memcmp(&entry->key, &key, sizeof(key)))
            break;
    }
    if (!entry) {
        entry = xcalloc(1, sizeof(*entry));
        entry->key = key;
        work_out(entry, &parsed->encoding);
        map_put(&decoder->forms, slot, entry);
    }
    return entry->form.family ? &entry->form : NULL;
}
