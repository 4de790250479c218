// The command has services that belong to its whole process: stderr, crash handlers, memory that is
// never freed. A library is a guest in another's process, so libxtrace is linked with these in
// their place. Each group must define all that the reader uses of the file that it replaces;
// otherwise the linker takes that file too, and complains of multiple definitions.
#include <setjmp.h>
#include <stdlib.h>

#include "decode/capstone.h"
#include "tables/intern.h"
#include "util/alloc.h"
#include "util/failure.h"
#include "util/message.h"
#include "util/pool_blocks.h"

// For util/failure.c. The allocator gets no argument to find this through. It is set only while a
// thread is inside the library.
static _Thread_local jmp_buf *way_out;

bool failure_try(const char *culprit, void (*work)(void *user), void *user)
{
    jmp_buf start;

    (void)culprit;
    if (setjmp(start)) {
        way_out = NULL;
        return false;
    }
    way_out = &start;
    work(user);
    way_out = NULL;
    return true;
}

void failure_raise(const char *format, ...)
{
    (void)format;
    longjmp(*way_out, 1);
}

// For util/message.c.
void message_error(const char *format, ...)
{
    (void)format;
}

void message_warning(const char *format, ...)
{
    (void)format;
}

void message_note(const char *format, ...)
{
    (void)format;
}

// For util/pool_blocks.c.
void *pool_block_take(void)
{
    return must_have(malloc(POOL_BLOCK_BYTES));
}

void pool_block_return(void *block)
{
    free(block);
}

// For tables/intern.c. A player's texts last as long as its inventory.
const char *intern(const char *text)
{
    return text;
}

static void decode_one(void *user)
{
    struct parsed parsed;

    capstone_parse(user, (const uint8_t[]){0x01, 0xd8}, 2, &parsed); // add eax, ebx
}

// Capstone 4 sorts a static table at its first instruction, with no lock.
__attribute__((constructor)) static void prepare_capstone(void)
{
    struct decoder decoder = {0};

    failure_try("libxtrace", decode_one, &decoder);
    decoder_finish(&decoder);
}
