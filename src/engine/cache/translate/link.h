// Finding or making fragments, joining them up, and taking them out again.
// The functions that make code need link_has_room, and return the place at which to go on.
#pragma once
#include "engine/cache/translate/translator.h"

bool link_has_room(const struct translator *translator);

struct fragment *link_fragment(struct translator *translator, uint64_t key);

// For a thread that has taken an unlinked exit.
uint32_t link_exit(struct translator *translator, struct exit *exit);

// For a thread whose lookup has failed.
uint32_t link_lookup(struct translator *translator, uint64_t key);

// Translates the places to which a new fragment's calls will return, as far as there is room.
void link_ahead(struct translator *translator, const struct fragment *fragment);

// Replaces a first translation with a second, along the path that the profile has seen it take.
void link_promote(struct translator *translator, struct fragment *origin);

// No thread enters the fragment after this. Those inside it run on to one of its exits.
void link_drop(struct translator *translator, struct fragment *fragment);

// The same for all fragments.
void link_cut_all(struct translator *translator);
