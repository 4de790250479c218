#include "symbols/symbol_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/rust_names.h"
#include "util/alloc.h"
#include "util/array.h"

static bool is_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    return strncmp(text, word, length) == 0 && (text[length] == '.' || text[length] == '\0');
}

// Go and Rust have dots in ordinary names, so only what compilers are known to add will do.
static bool begins_clone_suffix(const char *text)
{
    static const char *const words[] = {"constprop",  "isra",    "part",   "cold",
                                        "lto_priv",   "clone",   "llvm",   "specialized",
                                        "localalias", "_omp_fn", "__uniq", "default"};
    static const char *const targets[] = {"avx", "sse", "ssse", "arch_"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (is_word(text, words[i]))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strncmp(text, targets[i], strlen(targets[i])) == 0)
            return true;
    }
    return isdigit((unsigned char)*text);
}

// The suffix with its dot, or the end of the symbol.
static const char *clone_suffix(const char *symbol)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot > symbol && dot[-1] != '.' && begins_clone_suffix(dot + 1))
            return dot;
    }
    return strchr(symbol, '\0');
}

char *name_original(const char *symbol)
{
    return must_have(strndup(symbol, clone_suffix(symbol) - symbol));
}

char *name_demangle(const char *symbol)
{
    const char *suffix = clone_suffix(symbol);
    char *original = name_original(symbol);
    char *plain = demangle(original, true);

    free(original);
    if (!plain || !*suffix)
        return plain ? plain : xstrdup(symbol);

    char *clone = xasprintf("%s [clone %s]", plain, suffix);
    free(plain);
    return clone;
}

bool name_is_cold(const char *symbol)
{
    const char *cold = strstr(clone_suffix(symbol), ".cold");

    return cold && is_word(cold + 1, "cold");
}

// A name such as operator[] is not a glob for itself.
static bool fits(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static void remove_abi_tags(char *name)
{
    char *tag, *end;

    while ((tag = strstr(name, "[abi:")) && (end = strchr(tag, ']')))
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

static bool is_in_identifier(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// The keyword, and not a part of a name such as operator_table.
static char *find_operator(char *name)
{
    static const char keyword[] = "operator";

    for (char *at = name; (at = strstr(at, keyword)); at++) {
        if ((at == name || !is_in_identifier(at[-1])) && !is_in_identifier(at[strlen(keyword)]))
            return at;
    }
    return NULL;
}

static void remove_template_arguments(char *name)
{
    char *out = name, *function = find_operator(name); // whose < and > need not pair up
    int depth = 0;

    for (const char *in = name; *in; in++) {
        if (function && in >= function) {
            *out++ = *in;
        } else if (*in == '<' || (*in == '>' && depth > 0)) {
            depth += *in == '<' ? 1 : -1;
        } else if (depth == 0) {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static bool fits_as_rust(const char *glob, const char *symbol, const char *name)
{
    char *plain_glob = rust_plain_glob(glob), *plain = rust_plain_name(name, symbol);
    bool found = fits(plain_glob, plain);

    free(plain_glob);
    free(plain);
    return found;
}

static bool fits_demangled(const char *glob, const char *symbol, bool with_parameters)
{
    char *name = demangle(symbol, with_parameters);

    if (!name && strchr(symbol, '<')) // DWARF has such names as they are
        name = xstrdup(symbol);
    if (!name)
        return false;

    bool found = fits(glob, name);
    if (rust_is_v0(symbol)) {
        found = found || fits_as_rust(glob, symbol, name);
    } else {
        remove_abi_tags(name);
        found = found || fits(glob, name);
        remove_template_arguments(name);
        found = found || fits(glob, name);
    }
    free(name);
    return found;
}

static bool is_identifier(const char *text)
{
    while (is_in_identifier(*text))
        text++;
    return *text == '\0';
}

bool name_matches(const char *glob, const char *symbol)
{
    // Mangling spells identifiers out, so the usual glob needs next to no demangling.
    if (is_identifier(glob) && !strstr(symbol, glob))
        return false;

    char *original = name_original(symbol);
    bool found = fits(glob, symbol) || fits(glob, original) ||
                 fits_demangled(glob, original, false) || fits_demangled(glob, original, true);
    free(original);

    if (!found && *clone_suffix(symbol)) {
        char *shown = name_demangle(symbol);

        found = fits(glob, shown);
        free(shown);
    }
    return found;
}
