#include "canned_client.h"

#include <stdlib.h>

#include "util/alloc.h"

static void begin(void *user)
{
    (void)user;
}

static struct fragment_instr fetch(void *user, struct fragment *fragment, uint64_t address)
{
    struct canned_client *client = user;
    uint64_t offset = address - PROGRAM_START;

    (void)fragment;
    if (offset >= client->size)
        return (struct fragment_instr){0};
    return (struct fragment_instr){.code =
                                       code_intern(&client->codes, NULL, offset, address,
                                                   client->program + offset, client->size - offset),
                                   .changeable = client->is_changeable};
}

static void depend(void *user, struct fragment *fragment, const struct code *code)
{
    (void)user;
    (void)fragment;
    (void)code;
}

static void translated(void *user, const struct fragment *fragment, uint32_t end)
{
    (void)fragment;
    ((struct canned_client *)user)->end = end;
}

void canned_client_init(struct canned_client *client, enum detail detail, const uint8_t *program,
                        size_t size)
{
    enum { ARENA_BYTES = 32 * UNIT_BYTES };
    struct translator *translator = memset(&client->translator, 0, sizeof *translator);

    client->program = program;
    client->size = size;
    client->is_changeable = false;
    client->codes.templates.decoder = &client->inventory.decoder;
    client->sink = (struct sink){.inventory = &client->inventory, .detail = detail};

    translator->client = (struct translator_client){client, begin, fetch, depend, NULL, translated};
    translator->sink = &client->sink;
    translator->arena.bytes = xcalloc(1, ARENA_BYTES);
    translator->arena.size = ARENA_BYTES;
    translator->arena.address = UINT64_C(0x7f0000000000); // too far for a 32-bit displacement
    translator->lookup_table = xcalloc(1, CONTEXT_TABLE_BYTES);
    translator_init(translator);
}

void canned_client_finish(struct canned_client *client)
{
    translator_finish(&client->translator);
    free(client->translator.arena.bytes);
    free(client->translator.lookup_table);
}
