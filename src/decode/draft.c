#include "decode/draft.h"

#include <assert.h>
#include <string.h>

#include "decode/registers.h"
#include "util/pool.h"

static void add_once(xtrace_reg *list, uint8_t *count, xtrace_reg reg)
{
    for (unsigned i = 0; i < *count; i++)
        if (list[i] == reg)
            return;
    assert(*count < DRAFT_MAX_REGISTERS);
    list[(*count)++] = reg;
}

void draft_add_register(struct draft *draft, xtrace_reg reg, enum access access)
{
    if (reg && (access & ACCESS_READ))
        add_once(draft->reads, &draft->op.read_count, reg);
    if (reg && (access & ACCESS_WRITE))
        add_once(draft->writes, &draft->op.write_count, reg);
}

void draft_add_memory(struct draft *draft, struct xtrace_memory_operand memory, enum access access)
{
    draft_add_register(draft, memory.base, ACCESS_READ);
    draft_add_register(draft, memory.index, ACCESS_READ);
    if (access == ACCESS_NONE && !memory.prefetch)
        return;
    draft_add_register(draft, memory.segment, ACCESS_READ);
    memory.read = access & ACCESS_READ;
    memory.written = access & ACCESS_WRITE;
    if (memory.prefetch && !memory.lanes)
        memory.size = CACHE_LINE;
    if (memory.address_size == 4)
        memory.displacement = (int32_t)memory.displacement;
    if (!memory.index)
        memory.scale = 1;

    assert(draft->op.memory_count < DRAFT_MAX_MEMORY);
    unsigned place = draft->op.memory_count++;

    for (; place > 0 && memory.read && !draft->memory[place - 1].read; place--)
        draft->memory[place] = draft->memory[place - 1];
    draft->memory[place] = memory;
}

void draft_add_stack(struct draft *draft, uint32_t size, enum access access)
{
    struct xtrace_memory_operand top = {
        .base = REGISTER_RSP,
        .displacement = access == ACCESS_WRITE ? -(int64_t)size : 0,
        .size = size,
        .address_size = 8,
    };

    // The destination of a pop is addressed with rsp as the pop leaves it.
    if (access == ACCESS_READ && draft->op.memory_count && draft->memory->base &&
        xtrace_register(draft->memory->base)->family == REGISTER_RSP)
        draft->memory->displacement += size;
    draft_add_memory(draft, top, access);
    draft_add_register(draft, REGISTER_RSP, ACCESS_WRITE);
}

const struct xtrace_op *draft_publish(const struct draft *draft)
{

    size_t memory_size = draft->op.memory_count * sizeof(*draft->memory);
    struct xtrace_op *op =
        pool_take(&draft->decoder->records,
                  sizeof(*op) + memory_size + draft->op.read_count + draft->op.write_count);
    uint8_t *lists = (uint8_t *)(op + 1);

    *op = draft->op;
    op->memory = memcpy(lists, draft->memory, memory_size);
    op->reads = memcpy(lists + memory_size, draft->reads, op->read_count);
    op->writes = memcpy(lists + memory_size + op->read_count, draft->writes, op->write_count);
    return op;
}
