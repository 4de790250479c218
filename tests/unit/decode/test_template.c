// A template must give what decoding the bytes themselves gives, whichever encoding came first.
#include <stdio.h>

#include "../../differential/sweep.h"
#include "../unit.h"
#include "decode/decode.h"
#include "decode/registers.h"
#include "decode/template.h"
#include "describe.h"

static struct template_table templates = {.decoder = &test_inventory.decoder};

enum { ENCODINGS = 60000, VARIANTS = 4 };

#define SAME(field) (one->field == other->field)

static bool same_shape(const struct shape *one, const struct shape *other)
{
    return SAME(used) && SAME(written) && SAME(replaced) && SAME(popped) && SAME(kind) &&
           SAME(length) && SAME(head) && SAME(displacement_at) && SAME(displacement_size) &&
           SAME(opcode) && SAME(modrm_at) && SAME(rex) && SAME(displaces_operand) &&
           SAME(rip_relative) && SAME(loads_address) && SAME(short_addresses) && SAME(uses_fs) &&
           SAME(uses_gs) && SAME(pinned) && SAME(may_change_code) && SAME(may_fault) &&
           SAME(reads_flags) && SAME(replaces_flags) && SAME(keeps_carry);
}

static bool same_operand(const struct xtrace_memory_operand *one,
                         const struct xtrace_memory_operand *other)
{
    return SAME(displacement) && SAME(size) && SAME(read) && SAME(written) && SAME(prefetch) &&
           SAME(segment) && SAME(base) && SAME(index) && SAME(scale) && SAME(address_size) &&
           SAME(lanes) && SAME(index_size) && SAME(mask) && SAME(bit_offset);
}

// In what a description leaves out.
static bool same_details(const struct xtrace_op *one, const struct xtrace_op *other)
{
    bool same = SAME(length) && !memcmp(one->bytes, other->bytes, one->length) &&
                SAME(branch_displacement) && SAME(conditional) && SAME(undecoded) &&
                SAME(flops.width) && SAME(flops.precision) && SAME(flops.operations) &&
                !strcmp(one->extension, other->extension) && SAME(memory_count);

    for (unsigned i = 0; same && i < one->memory_count; i++)
        same = same_operand(&one->memory[i], &other->memory[i]);
    return same;
}

static bool agrees(const uint8_t *bytes, size_t size)
{
    struct insn_template *template = template_find(&templates, bytes, size);
    struct shape shape = shape_of(bytes, size);
    const struct xtrace_op *got = template_op(template, bytes),
                           *expected = decode(&test_inventory.decoder, bytes, size);
    char got_text[DESCRIPTION_SIZE], expected_text[DESCRIPTION_SIZE];

    if (!strcmp(describe(got, got_text), describe(expected, expected_text)) &&
        same_details(got, expected) && same_shape(&template->shape, &shape))
        return true;
    for (size_t i = 0; i < expected->length; i++)
        fprintf(stderr, "%02x", bytes[i]);
    fprintf(stderr, ": \"%s\", to be \"%s\"\n", got_text, expected_text);
    return false;
}

// Decoders treat 0, 1 and the edges of the sign specially, so half the bytes are such.
static void vary_tail(uint64_t *seed, uint8_t *bytes, const struct shape *shape)
{
    static const uint8_t edges[] = {0, 0, 0, 1, 0x7f, 0x80, 0xff, 0xff};
    uint8_t noise[XTRACE_MAX_LENGTH];

    sweep_generate(seed, noise);
    for (unsigned i = shape->head; i < shape->length; i++) {
        uint8_t value = noise[XTRACE_MAX_LENGTH - 1 - (i - shape->head)];

        bytes[i] = *seed >> 63 ? value : edges[value % sizeof edges];
    }
}

static void agrees_with_decoding(void **state)
{
    uint64_t seed = 1;
    unsigned faults = 0, variants = 0;

    (void)state;
    for (unsigned i = 0; i < ENCODINGS; i++) {
        uint8_t bytes[XTRACE_MAX_LENGTH];

        sweep_generate(&seed, bytes);

        struct shape shape = shape_of(bytes, sizeof bytes);
        for (unsigned j = 0; j < VARIANTS && shape.head < shape.length; j++, variants++) {
            vary_tail(&seed, bytes, &shape);
            faults += !agrees(bytes, shape.length);
        }
        faults += !agrees(bytes, sizeof bytes);
        if (shape.length > 1)
            faults += !agrees(bytes, 1 + i % (shape.length - 1));
    }
    assert_int_equal(faults, 0);
    assert_true(variants > ENCODINGS / 10);
}

static unsigned general_bits(const xtrace_reg *registers, unsigned count)
{
    unsigned bits = 0;

    for (unsigned i = 0; i < count; i++) {
        const struct xtrace_register *reg = xtrace_register(registers[i]);

        if (reg->kind == XTRACE_REGISTER_GENERAL)
            bits |= 1U << (reg->family - REGISTER_RAX);
    }
    return bits;
}

// Translated code keeps its own values in registers that a shape does not name, and compares
// changeable code again only after a shape that stores.
static bool covers(const struct shape *shape, const struct xtrace_op *op)
{
    unsigned read = general_bits(op->reads, op->read_count);
    unsigned written = general_bits(op->writes, op->write_count);
    bool stores = false;

    for (unsigned i = 0; i < op->memory_count; i++)
        stores |= op->memory[i].written;
    return !((read | written) & ~shape->used) && !(written & ~shape->written) &&
           !(read & shape->replaced) && (shape->may_change_code || !stores);
}

static void shapes_cover_what_records_say(void **state)
{
    uint64_t seed = 2;
    unsigned faults = 0;

    (void)state;
    for (unsigned i = 0; i < 3 * ENCODINGS; i++) {
        uint8_t bytes[XTRACE_MAX_LENGTH];
        char text[DESCRIPTION_SIZE];

        sweep_generate(&seed, bytes);

        struct shape shape = shape_of(bytes, sizeof bytes);
        if (shape.pinned || shape.kind == SHAPE_SYSCALL)
            continue;

        const struct xtrace_op *op = decode(&test_inventory.decoder, bytes, sizeof bytes);
        if (!covers(&shape, op)) {
            fprintf(stderr, "%s: used %#x, written %#x\n", describe(op, text), shape.used,
                    shape.written);
            faults++;
        }
    }
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_decoding),
        cmocka_unit_test(shapes_cover_what_records_say),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
