// Finds or translates fragments, links exits to them, and drops them again.
#pragma once
#include "engine/cache/translate/translator.h"

// link_fragment, link_exit and link_lookup may be called only if this is true. The last two return
// the place at which the thread goes on.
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

// Makes a thread that enters the fragment trap, until link_resume has been called as often.
// link_fragment replaces a suspended fragment, and no new path leads through one. No thread may be
// in translated code.
void link_suspend(struct translator *translator, struct fragment *fragment);
void link_resume(struct translator *translator, struct fragment *fragment);

// Cuts every link, so that each thread leaves translated code at its next exit.
void link_cut_all(struct translator *translator);
