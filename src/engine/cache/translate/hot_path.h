// Choosing the path for a second translation of a fragment that runs often. It follows the exits
// that are taken most, through other fragments, whole calls and the usual targets of indirect
// branches, and goes round a short loop several times.
#pragma once

#include "engine/cache/translate/fragment_plan.h"
#include "engine/cache/translate/translator.h"

// As plan_path, for a fragment that has its key and its `origin`. False if no path is to be had.
bool hot_path_plan(struct translator *translator, struct fragment *fragment,
                   struct fragment_plan *plan);
