// Text that is gathered to be written later. The first megabytes stay in memory; more goes to an
// unnamed temporary file, or stays in memory too where there is no room for one.
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct spool;

struct spool *spool_create(void);
void spool_destroy(struct spool *spool);

FILE *spool_stream(struct spool *spool);

// These two take in all that has been put into the stream. A failed write leaves errno set.
size_t spool_size(struct spool *spool);
bool spool_write_to(struct spool *spool, int descriptor);
