#include "engine/repeat/made_up_files.h"

#include <fcntl.h>
#include <inttypes.h>

#include "engine/cache/runtime/cache.h"
#include "engine/cpu/cpu_model.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/vdso.h"
#include "target/procfs.h"
#include "util/random.h"

static void write_cpu_list(FILE *out, struct thread *thread)
{
    (void)thread;
    fprintf(out, "0-%d\n", VIRTUAL_CPUS - 1);
}

static void write_cpu_info(FILE *out, struct thread *thread)
{
    static const char *const flags[] = {
        [ISA_V1] = " fpu tsc cx8 cmov clflush mmx fxsr sse sse2 syscall nx lm",
        [ISA_V2] = " pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm",
        [ISA_V3] = " fma movbe xsave avx f16c abm bmi1 avx2 bmi2",
        [ISA_V4] = " avx512f avx512dq avx512cd avx512bw avx512vl",
    };
    enum isa_level level = thread->process->run->codes->isa;
    uint32_t signature = cpu_model_cpuid(level, 1, 0).eax;

    for (int cpu = 0; cpu < VIRTUAL_CPUS; cpu++) {
        fprintf(out,
                "processor\t: %d\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: %u\n"
                "model name\t: xtrace %s\nstepping\t: %u\ncpu MHz\t\t: 1000.000\n"
                "cache size\t: 8192 KB\nphysical id\t: %d\nsiblings\t: 1\ncore id\t\t: 0\n"
                "cpu cores\t: 1\nflags\t\t:",
                cpu, (signature >> 4 & 0xf) | (signature >> 12 & 0xf0), isa_level_names[level],
                signature & 0xf, cpu);
        for (enum isa_level each = ISA_V1; each <= level; each++)
            fputs(flags[each], out);
        fputs("\n\n", out);
    }
}

static void write_memory_info(FILE *out, struct thread *thread)
{
    const uint64_t total = VIRTUAL_MEMORY_BYTES >> 10;

    (void)thread;
    fprintf(out,
            "MemTotal: %14" PRIu64 " kB\nMemFree: %15" PRIu64 " kB\nMemAvailable: %10" PRIu64
            " kB\n"
            "Buffers: 0 kB\nCached: 0 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n",
            total, total / 2, total / 2);
}

static void write_statistics(FILE *out, struct thread *thread)
{
    (void)thread;
    fputs("cpu  0 0 0 0 0 0 0 0 0 0\n", out);
    for (int cpu = 0; cpu < VIRTUAL_CPUS; cpu++)
        fprintf(out, "cpu%d 0 0 0 0 0 0 0 0 0 0\n", cpu);
    fprintf(out, "btime %" PRIu64 "\n", VIRTUAL_EPOCH / SECOND);
}

static void write_uptime(FILE *out, struct thread *thread)
{
    uint64_t hundredths = thread_virtual_time(thread) / (10 * MILLISECOND);

    fprintf(out, "%" PRIu64 ".%02" PRIu64 " 0.00\n", hundredths / 100, hundredths % 100);
}

static void write_load(FILE *out, struct thread *thread)
{
    (void)thread;
    fprintf(out, "0.00 0.00 0.00 1/1 %d\n", FIRST_VIRTUAL_ID);
}

static void write_file_systems(FILE *out, struct thread *thread)
{
    (void)thread;
    fputs("nodev\tsysfs\nnodev\ttmpfs\nnodev\tproc\n\text4\n", out);
}

static void write_zero(FILE *out, struct thread *thread)
{
    (void)thread;
    fputs("0\n", out);
}

static void write_uuid(FILE *out, struct thread *thread)
{
    uint64_t high = random_next(&thread->process->run->random_state);
    uint64_t low = random_next(&thread->process->run->random_state);

    fprintf(out, "%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64 "\n",
            high >> 32, high >> 16 & 0xffff, high & 0xfff, low >> 52, low & 0xffffffffffff);
}

// A line of /proc/PID/maps.
struct listed_mapping {
    uint64_t start, end, offset;
    char access[sizeof "rwxp"];
    char *name;
};

static struct listed_mapping parse_mapping(char *line)
{
    struct listed_mapping mapping = {.start = strtoull(line, &line, 16)};

    mapping.end = strtoull(line + 1, &line, 16);
    memcpy(mapping.access, line + 1, sizeof mapping.access - 1);
    mapping.offset = strtoull(line + sizeof mapping.access, &line, 16);
    strtoull(strchr(line + 1, ' '), &line, 10); // past the device and the inode
    line[strcspn(line, "\n")] = '\0';
    mapping.name = xstrdup(mapping.start == VDSO_ADDRESS ? "[vdso]" : line + strspn(line, " "));
    return mapping;
}

static void write_mapping(FILE *out, struct listed_mapping *mapping)
{
    if (mapping->name)
        fprintf(out, "%08" PRIx64 "-%08" PRIx64 " %s %08" PRIx64 " 00:00 %d %s\n", mapping->start,
                mapping->end, mapping->access, mapping->offset, mapping->name[0] == '/',
                mapping->name);
    free(mapping->name);
}

// Whether the kernel joins two such mappings depends on their history.
static bool continues(const struct listed_mapping *below, const struct listed_mapping *above)
{
    return below->name && below->end == above->start && !*below->name && !*above->name &&
           !strcmp(below->access, above->access);
}

// Without the cache, the kernel's own pages, and the numbers of devices and inodes.
static void write_maps(FILE *out, struct thread *thread)
{
    FILE *real = fdopen(procfs_open(thread->tid, "maps", O_RDONLY), "r");
    const struct cache *cache = thread->process->space->cache;
    struct listed_mapping held = {0};
    char *line = NULL;
    size_t size;

    while (real && getline(&line, &size, real) > 0) {
        struct listed_mapping next = parse_mapping(line);

        if ((cache && cache_overlaps(cache, next.start, 1)) || next.start == SCRATCH_ADDRESS ||
            (!strncmp(next.name, "[v", 2) && next.start != VDSO_ADDRESS)) {
            free(next.name);
        } else if (continues(&held, &next)) {
            held.end = next.end;
            free(next.name);
        } else {
            write_mapping(out, &held);
            held = next;
        }
    }
    write_mapping(out, &held);
    free(line);
    if (real)
        fclose(real);
}

made_up_writer *made_up_file(const char *path)
{
    static const struct {
        const char *path;
        made_up_writer *write;
    } files[] = {
        {"/proc/cpuinfo", write_cpu_info},
        {"/proc/filesystems", write_file_systems},
        {"/proc/loadavg", write_load},
        {"/proc/meminfo", write_memory_info},
        {"/proc/self/maps", write_maps},
        {"/proc/stat", write_statistics},
        {"/proc/sys/crypto/fips_enabled", write_zero},
        {"/proc/sys/kernel/random/uuid", write_uuid},
        {"/proc/sys/vm/overcommit_memory", write_zero},
        {"/proc/uptime", write_uptime},
        {"/sys/devices/system/cpu/online", write_cpu_list},
        {"/sys/devices/system/cpu/possible", write_cpu_list},
        {"/sys/devices/system/cpu/present", write_cpu_list},
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!strcmp(files[i].path, path))
            return files[i].write;
    }
    return NULL;
}
