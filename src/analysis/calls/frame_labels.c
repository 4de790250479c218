#include "analysis/calls/frame_labels.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/generated/generated_names.h"
#include "symbols/symbols.h"
#include "tables/intern.h"
#include "util/hash.h"

const char *label_name(const struct label *label, struct namesakes *namesakes)
{
    struct code_place place = label_place(label);
    const char *generated =
        label->is_generated ? generated_names_find(label->insn, label->process) : NULL;

    if (label->kind == LABEL_NAMELESS)
        return intern_printf("%s+0x%" PRIx64, basename(place.module->path),
                             symbols_address(place.module, place.offset));
    return generated ? generated : namesakes_name(namesakes, place.module, place.offset);
}

static bool are_equal(const struct label *one, const struct label *other)
{
    return one->kind == other->kind && one->place.module == other->place.module &&
           one->place.offset == other->place.offset && one->insn == other->insn &&
           one->scope == other->scope;
}

uint32_t frame_labels_add(struct frame_labels *labels, struct label label)
{
    uint64_t key = hash_mix(HASH_START, (uintptr_t)label.place.module ^ (uintptr_t)label.insn);
    void *number;

    key = hash_mix(key, label.place.offset ^ (uintptr_t)label.scope);
    MAP_FOR_EACH_CANDIDATE(number, &labels->numbers, key) {
        if (are_equal(&labels->all.items[(uintptr_t)number], &label))
            return (uintptr_t)number;
    }
    if (!labels->all.count)
        ARRAY_PUSH(labels->all, (struct label){0});
    ARRAY_PUSH(labels->all, label);
    map_put(&labels->numbers, key, (void *)(labels->all.count - 1));
    return labels->all.count - 1;
}

uint32_t frame_labels_function(struct frame_labels *labels, struct code_place place)
{
    struct landing landing = symbols_landing(place.module, place.offset);

    if (landing.is_generated)
        return NO_LABEL;
    return frame_labels_add(labels,
                            (struct label){LABEL_FUNCTION, .place = {place.module, landing.start}});
}

uint32_t frame_labels_callee(struct frame_labels *labels, const struct xtrace_insn *site,
                             struct code_place target)
{
    struct landing landing = symbols_landing(target.module, target.offset);
    bool is_inside = landing.start != target.offset;

    if (landing.is_stub || landing.is_generated)
        return NO_LABEL;
    if (is_inside && !landing.is_named)
        return frame_labels_add(labels, (struct label){LABEL_NAMELESS, .place = target});
    // A function calls into itself for a retpoline, or to learn its own address.
    if (is_inside && site->module == target.module &&
        symbols_landing(site->module, site->offset).start == landing.start)
        return NO_LABEL;
    return frame_labels_function(labels, target);
}

void frame_labels_finish(struct frame_labels *labels)
{
    ARRAY_FINISH(labels->all);
    map_finish(&labels->numbers);
}
