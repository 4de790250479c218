// A translator whose client serves instructions from an array, with no process behind it.
#pragma once

#include "engine/cache/translate/translator.h"
#include "path/inventory.h"

enum { PROGRAM_START = 0x401000 };

struct canned_client {
    struct inventory inventory;
    struct code_table codes;
    struct sink sink;
    struct translator translator;

    const uint8_t *program; // lies at PROGRAM_START
    size_t size;
    bool is_changeable;
    uint32_t end; // of the last fragment's code
};

// An inventory is never freed, so `client` must be static. It starts with the inventory that it
// has.
void canned_client_init(struct canned_client *client, enum detail detail, const uint8_t *program,
                        size_t size);
void canned_client_finish(struct canned_client *client);
