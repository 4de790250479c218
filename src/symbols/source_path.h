// One spelling for each source file, however the compiler reached it.
#pragma once

// `name` is as libdw gives it. `directory` is the compiler's working directory, or NULL; it is
// relative if the build has made its paths anonymous. The caller frees the result.
char *source_path(const char *directory, const char *name);
