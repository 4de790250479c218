#include "analysis/roles.h"

#include <string.h>

#include <xtrace/counter.h>

#include "decode/idioms.h"
#include "decode/op.h"
#include "decode/registers.h"
#include "symbols/symbol_names.h"
#include "symbols/symbols.h"

static const struct sync_routine routines[] = {
    {"pthread_mutex_lock", XTRACE_SYNC_LOCK},
    {"pthread_mutex_trylock", XTRACE_SYNC_LOCK},
    {"pthread_mutex_timedlock", XTRACE_SYNC_LOCK},
    {"pthread_mutex_clocklock", XTRACE_SYNC_LOCK},
    {"pthread_mutex_unlock", XTRACE_SYNC_UNLOCK},
    {"pthread_rwlock_rdlock", XTRACE_SYNC_READ_LOCK},
    {"pthread_rwlock_tryrdlock", XTRACE_SYNC_READ_LOCK},
    {"pthread_rwlock_timedrdlock", XTRACE_SYNC_READ_LOCK},
    {"pthread_rwlock_clockrdlock", XTRACE_SYNC_READ_LOCK},
    {"pthread_rwlock_wrlock", XTRACE_SYNC_WRITE_LOCK},
    {"pthread_rwlock_trywrlock", XTRACE_SYNC_WRITE_LOCK},
    {"pthread_rwlock_timedwrlock", XTRACE_SYNC_WRITE_LOCK},
    {"pthread_rwlock_clockwrlock", XTRACE_SYNC_WRITE_LOCK},
    {"pthread_rwlock_unlock", XTRACE_SYNC_RWLOCK_UNLOCK},
    {"pthread_cond_broadcast", XTRACE_SYNC_BROADCAST},
    {"pthread_cond_signal", XTRACE_SYNC_SIGNAL},
    {"pthread_cond_wait", XTRACE_SYNC_WAIT},
    {"pthread_cond_timedwait", XTRACE_SYNC_WAIT},
    {"pthread_cond_clockwait", XTRACE_SYNC_WAIT},
    {"pthread_join", XTRACE_SYNC_JOIN},
    {"pthread_tryjoin_np", XTRACE_SYNC_JOIN},
    {"pthread_timedjoin_np", XTRACE_SYNC_JOIN},
    {"pthread_clockjoin_np", XTRACE_SYNC_JOIN},
    {"pthread_barrier_wait", XTRACE_SYNC_BARRIER},
    {"pthread_barrier_init", XTRACE_SYNC_BARRIER_INIT},
};

// The first instruction of a function that matters.
struct role_point {
    const struct sync_routine *routine;
    glob_set entry_of, resolver_of;
};

struct survey {
    const struct xtrace_module *module;
    struct map by_offset;
    struct map by_address; // what resolvers have chosen
    struct map routines;   // their role points, by struct function
    struct map switchers;  // the set of functions that switch coroutines
    struct go_runtime go;
    bool has_resolvers;
};

static struct role_point *add_role_point(struct map *map, uint64_t key)
{
    struct role_point *role_point = map_get(map, key);

    if (!role_point) {
        role_point = xcalloc(1, sizeof *role_point);
        map_put(map, key, role_point);
    }
    return role_point;
}

struct search {
    struct role_finder *role_finder;
    struct survey *survey;
    size_t index; // of the routine or the glob
};

static void found_routine(void *user, struct entry_point entry)
{
    struct search *search = user;
    struct survey *survey = search->survey;
    struct role_point *role_point = add_role_point(&survey->by_offset, entry.offset);

    role_point->routine = &routines[search->index];
    map_put(&survey->routines, (uintptr_t)symbols_function(survey->module, entry.offset),
            role_point);
}

static void found_function(void *user, struct entry_point entry)
{
    struct search *search = user;
    struct role_point *role_point = add_role_point(&search->survey->by_offset, entry.offset);

    *(entry.resolver ? &role_point->resolver_of : &role_point->entry_of) |= glob_bit(search->index);
    search->survey->has_resolvers |= entry.resolver;
    search->role_finder->named |= glob_bit(search->index);
}

static void found_any(void *user, struct entry_point entry)
{
    ((struct survey *)user)->has_resolvers |= entry.resolver;
}

static void found_switcher(void *user, struct entry_point entry)
{
    struct survey *survey = user;

    map_add_key(&survey->switchers, (uintptr_t)symbols_function(survey->module, entry.offset));
}

static void find_routines(struct role_finder *role_finder, struct survey *survey)
{
    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        struct search search = {role_finder, survey, i};
        char *wrapper = xasprintf("__wrap_%s", routines[i].name);

        symbols_find_entries(survey->module, routines[i].name, found_routine, &search);
        symbols_find_entries(survey->module, wrapper, found_routine, &search);
        free(wrapper);
    }
}

static void find_switches(struct survey *survey)
{
    symbols_find_entries(survey->module, "swapcontext", found_switcher, survey);
    symbols_find_entries(survey->module, "setcontext", found_switcher, survey);
    go_runtime_find(&survey->go, survey->module);
}

static struct survey *survey_of(struct role_finder *role_finder, const struct xtrace_module *module)
{
    struct survey *survey = map_get(&role_finder->modules, (uintptr_t)module);

    if (survey)
        return survey;
    survey = xcalloc(1, sizeof *survey);
    survey->module = module;
    map_put(&role_finder->modules, (uintptr_t)module, survey);
    if (role_finder->syncs || role_finder->for_any)
        find_routines(role_finder, survey);
    if (role_finder->selection->functions.count || role_finder->calls || role_finder->for_any)
        find_switches(survey);
    for (size_t i = 0; i < role_finder->selection->functions.count; i++)
        symbols_find_entries(module, role_finder->selection->functions.items[i], found_function,
                             &(struct search){role_finder, survey, i});
    if (role_finder->for_any)
        symbols_find_entries(module, "*", found_any, survey);
    return survey;
}

static struct role_point role_point_at(const struct survey *survey, const struct xtrace_insn *insn)
{
    const struct role_point *named = map_get(&survey->by_offset, insn->offset);
    const struct role_point *chosen = map_get(&survey->by_address, insn->address);
    struct role_point role_point = named ? *named : (struct role_point){0};

    role_point.entry_of |= chosen ? chosen->entry_of : 0;
    return role_point;
}

const struct sync_routine *role_finder_routine(struct role_finder *role_finder,
                                               const struct xtrace_insn *insn)
{
    return role_point_at(survey_of(role_finder, insn->module), insn).routine;
}

bool role_finder_is_in_routine(struct role_finder *role_finder, const struct xtrace_module *module,
                               uint64_t offset)
{
    return map_get(&survey_of(role_finder, module)->routines,
                   (uintptr_t)symbols_function(module, offset));
}

bool role_finder_resolve(struct role_finder *role_finder, const struct xtrace_insn *resolver,
                         const struct xtrace_module *module, uint64_t address)
{
    glob_set globs = role_point_at(survey_of(role_finder, resolver->module), resolver).resolver_of;
    struct role_point *chosen =
        add_role_point(&survey_of(role_finder, module)->by_address, address);
    bool is_new = globs & ~chosen->entry_of;

    chosen->entry_of |= globs;
    return is_new;
}

static void found_name(void *user, struct entry_point entry)
{
    (void)entry;
    *(bool *)user = true;
}

bool role_finder_lack_names(const struct role_finder *role_finder)
{
    bool stripped = false;

    MAP_FOR_EACH(entry, &role_finder->modules) {
        const struct survey *survey = entry->value;
        bool named = !survey->module->inode;

        if (survey->routines.count)
            return false;
        symbols_find_entries(survey->module, "*", found_name, &named);
        stripped |= !named;
    }
    return stripped;
}

static bool is_tag(const struct selection *selection, const struct xtrace_op *op)
{
    return idiom_loads_tag(op) &&
           (idiom_tag(op) == selection->start_tag || idiom_tag(op) == selection->stop_tag);
}

static enum go_turn go_turn_at(const struct survey *survey, const struct xtrace_insn *insn)
{
    return survey->go.functions.count
               ? go_runtime_turn(&survey->go, insn, idiom_loads_rsp(insn->op))
               : GO_NO_TURN;
}

enum go_turn role_finder_go_turn(struct role_finder *role_finder, const struct xtrace_insn *insn)
{
    return go_turn_at(survey_of(role_finder, insn->module), insn);
}

// The coroutine may be one that another thread has left, which must be known by then.
static bool resumes_coroutine(const struct survey *survey, const struct xtrace_insn *insn)
{
    return survey->switchers.count && idiom_loads_rsp(insn->op) &&
           map_get(&survey->switchers, (uintptr_t)symbols_function(insn->module, insn->offset));
}

unsigned role_finder_probes(struct role_finder *role_finder, const struct xtrace_insn *insn)
{
    const struct survey *survey = survey_of(role_finder, insn->module);
    unsigned time = role_finder->times || role_finder->for_any ? PROBE_TIME : 0, probes = 0;

    if (survey->routines.count && role_point_at(survey, insn).routine)
        probes |= PROBE_ENTRY | time;
    if (survey->routines.count && insn->op->branch == XTRACE_RETURN)
        probes |= PROBE_RESULT | time;
    if (survey->routines.count && idiom_is_syscall(insn->op))
        probes |= PROBE_SYSCALL;
    if (survey->has_resolvers && insn->op->branch == XTRACE_RETURN)
        probes |= PROBE_RESULT;
    if ((role_finder->selection->marks || role_finder->for_any) && idiom_is_mark(insn->op))
        probes |= PROBE_FENCE;
    if (resumes_coroutine(survey, insn))
        probes |= PROBE_FENCE;
    return probes | go_turn_probes(go_turn_at(survey, insn));
}

static unsigned function_roles(const struct survey *survey, const struct role_point *role_point,
                               const struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;
    bool leaves = op->branch == XTRACE_RETURN || op->branch == XTRACE_INDIRECT_BRANCH;

    return (role_point->entry_of ? ROLE_ENTRY : 0) | (role_point->resolver_of ? ROLE_RESOLVER : 0) |
           (leaves ? ROLE_LEAVES : 0) | (idiom_loads_rsp(op) ? ROLE_LOADS_RSP : 0) |
           (idiom_is_syscall(op) ? ROLE_SYSCALL : 0) |
           (survey->has_resolvers && instr->probes & PROBE_RESULT ? ROLE_RESULT : 0);
}

// Changes the roles of a turn. Where gogo's load leads is seen at its jump.
static unsigned with_go_turn(struct role_finder *role_finder, const struct survey *survey,
                             const struct path_instr *instr, unsigned roles)
{
    enum go_turn turn = go_turn_at(survey, instr->insn);

    if (go_turn_probes(turn) & ~instr->probes)
        role_finder->missed_go_turn = true;
    else if (turn)
        return (turn == GO_CHOOSE ? roles & ~ROLE_LOADS_RSP : roles) | ROLE_GO_TURN;
    return roles;
}

static glob_set globs_of_scope(struct role_finder *role_finder, const struct inline_scope *scope)
{
    const struct selection *selection = role_finder->selection;
    const glob_set *known = scope ? map_get(&role_finder->scopes, (uintptr_t)scope) : NULL;

    if (!scope || known)
        return known ? *known : 0;

    glob_set globs = globs_of_scope(role_finder, scope->outer);
    for (size_t i = 0; i < selection->functions.count; i++)
        globs |= name_matches(selection->functions.items[i], scope->symbol) ? glob_bit(i) : 0;
    map_put(&role_finder->scopes, (uintptr_t)scope, xmemdup(&globs, sizeof globs));
    return globs;
}

bool role_finder_is_tail_call(const struct xtrace_insn *insn, struct code_place target)
{
    struct landing landing = symbols_landing(target.module, target.offset);

    return (landing.is_entry || landing.is_stub || landing.is_generated) &&
           symbols_function(target.module, target.offset) !=
               symbols_function(insn->module, insn->offset);
}

static bool may_enter_function(const struct path_instr *instr)
{
    const struct xtrace_insn *insn = instr->insn;
    const struct xtrace_op *op = insn->op;

    if (op->branch == XTRACE_BRANCH)
        return instr->taken &&
               role_finder_is_tail_call(
                   insn, (struct code_place){insn->module,
                                             insn->offset + op->length + op->branch_displacement});
    // A call of the next instruction only fetches its address.
    return (op->branch == XTRACE_CALL && op->branch_displacement) ||
           op->branch == XTRACE_INDIRECT_CALL || op->branch == XTRACE_INDIRECT_BRANCH;
}

static unsigned inlined_roles(struct role_finder *role_finder, const struct path_instr *instr)
{
    glob_set globs =
        globs_of_scope(role_finder, symbols_inline_scope(instr->insn->module, instr->insn->offset));

    role_finder->entered |= globs;
    if (!globs)
        return 0;
    return ROLE_INLINED | (may_enter_function(instr) ? ROLE_INLINED_BRANCH : 0);
}

static unsigned sync_roles(const struct role_point *role_point, const struct path_instr *instr)
{
    return (role_point->routine && instr->probes & PROBE_ENTRY ? ROLE_SYNC_ENTRY : 0) |
           (instr->target && instr->probes & PROBE_RESULT ? ROLE_SYNC_RETURN : 0) |
           (instr->probes & PROBE_SYSCALL ? ROLE_FUTEX : 0);
}

unsigned role_finder_roles(struct role_finder *role_finder, const struct path_instr *instr)
{
    const struct selection *selection = role_finder->selection;
    const struct survey *survey = survey_of(role_finder, instr->insn->module);
    struct role_point role_point = role_point_at(survey, instr->insn);
    unsigned roles = instr->work || instr->mask ? ROLE_WORK : 0;

    role_finder->entered |= role_point.entry_of;
    if (selection->functions.count)
        roles |=
            with_go_turn(role_finder, survey, instr, function_roles(survey, &role_point, instr));
    if (selection->functions.count && selection->inlined)
        roles |= inlined_roles(role_finder, instr);
    if (role_finder->syncs && survey->routines.count)
        roles |= sync_roles(&role_point, instr);
    if (selection->marks && is_tag(selection, instr->insn->op))
        roles |= ROLE_TAG;
    if (selection->marks && idiom_is_mark(instr->insn->op))
        roles |= ROLE_MARK;
    return roles;
}

void role_finder_finish(struct role_finder *role_finder)
{
    MAP_FOR_EACH(entry, &role_finder->modules) {
        struct survey *survey = entry->value;

        map_finish(&survey->routines);
        map_finish(&survey->switchers);
        go_runtime_finish(&survey->go);
        map_finish_and_free(&survey->by_offset);
        map_finish_and_free(&survey->by_address);
    }
    map_finish_and_free(&role_finder->modules);
    map_finish_and_free(&role_finder->scopes);
}
