// The sink that takes the place of one that may be what keeps failing, while the program is let go.
#pragma once

#include "path/sink.h"

// It drops what it is told. But it asks for the same work inside the program as `sink`, since a
// thread that is in the midst of that work can be settled only by those who know of it.
struct sink deaf_sink_like(const struct sink *sink);
