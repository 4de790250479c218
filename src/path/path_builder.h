// A path while it is laid out, for path_layout.c and value_layout.c.
#pragma once

#include "decode/shape.h"
#include "path/path_layout.h"

// A register's value: a word of the path record, or 0 if there is none yet, plus an offset.
struct known {
    uint16_t word;
    int64_t offset;
};

struct builder {
    struct path_layout *layout;
    struct path path;
    struct known registers[GENERAL_COUNT], fs_base;
};

// A new word, of the instruction that is being added.
static inline uint16_t add_word(struct builder *builder, enum source_kind kind, unsigned which,
                                unsigned lane)
{
    builder->layout->sources[builder->path.words] =
        (struct source){kind, builder->path.instr_count, which, lane};
    builder->path.is_timed |= source_is_time(kind);
    return builder->path.words++;
}

// A general register, before that instruction.
static inline struct known known_register(struct builder *builder, unsigned number)
{
    struct known *known = &builder->registers[number];

    if (!known->word)
        *known = (struct known){add_word(builder, SOURCE_REGISTER, number, 0), 0};
    return *known;
}

// Adds the values of an instruction, once it has its accesses and before it has its target. It
// also brings `registers` past the instruction.
void add_values(struct builder *builder, struct path_instr *instr);
