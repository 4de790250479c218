// Writes where two recordings first differ. `paths` are their file names.
#pragma once

#include "output/columns.h"
#include "recording/divergence.h"

void divergence_write_text(FILE *out, const struct divergence *divergence,
                           const char *const paths[2], const struct text_style *style);
void divergence_write_json(FILE *out, const struct divergence *divergence,
                           const char *const paths[2]);
