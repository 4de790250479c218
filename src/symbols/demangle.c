#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>

char *demangle(const char *name, bool with_parameters)
{
    int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;

    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;

    // Rust goes first, because its older names are valid C++ ones too.
    char *plain = rust_demangle(name, options);
    return plain ? plain : cplus_demangle_v3(name, options);
}
