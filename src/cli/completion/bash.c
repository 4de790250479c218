#include "cli/completion/completion.h"

// "-o|--output", or with another separator.
static void write_names(const struct option_spec *spec, const char *separator)
{
    if (spec->letter)
        printf("-%c%s", spec->letter, spec->name ? separator : "");
    if (spec->name)
        printf("--%s", spec->name);
}

static bool needs_value(const struct option_spec *spec)
{
    return spec->value && !spec->implied;
}

// Options end at the program's name, and from there its own completion takes over. Bash cuts words
// at = and :, so the offset that it needs counts those pieces.
static void write_search_for_program(void)
{
    const char *before = "";

    fputs("    for ((i = 1; i <= cword; i++)); do\n"
          "        case ${words[i - 1]} in\n"
          "        ",
          stdout);
    for (size_t i = 0; i < option_count; i++) {
        if (needs_value(&option_table[i])) {
            fputs(before, stdout);
            write_names(&option_table[i], "|");
            before = "|";
        }
    }
    fputs(") continue ;;\n        ", stdout);
    write_file_modes("|");
    fputs(
        ") break ;;\n"
        "        esac\n"
        "        [[ ${words[i]} == -* && ${words[i - 1]} != -- ]] && continue\n"
        "        $split && ((i == cword)) && break\n"
        "        local IFS= offset=0\n"
        "        local before=\"${words[*]:0:i}\"\n"
        "        while [[ ${COMP_WORDS[*]:0:offset} != \"$before\" ]] && ((offset < COMP_CWORD))\n"
        "        do ((offset++)); done\n"
        "        IFS=$' \\t\\n'\n"
        "        _command_offset $offset\n"
        "        return\n"
        "    done\n",
        stdout);
}

static void write_value_case(const struct option_spec *spec)
{
    enum value_kind kind = value_kind_of(spec);

    fputs("    ", stdout);
    write_names(spec, "|");
    if (kind == VALUE_WORD) {
        fputs(") COMPREPLY=($(compgen -W '", stdout);
        write_words(spec);
        fputs("' -- \"$cur\"))", stdout);
    } else {
        printf(") %s", kind == VALUE_FILE ? "_filedir" : kind == VALUE_PID ? "_pids" : ":");
    }
    fputs("; return ;;\n", stdout);
}

void write_bash(void)
{
    fputs("# bash completion for xtrace(1)\n"
          "_xtrace()\n"
          "{\n"
          "    local cur prev words cword split i\n"
          "    _init_completion -s -n : || return\n\n",
          stdout);
    write_search_for_program();

    fputs("\n    case $prev in\n", stdout);
    for (size_t i = 0; i < option_count; i++) {
        if (needs_value(&option_table[i]))
            write_value_case(&option_table[i]);
    }
    fputs("    esac\n"
          "    $split && return\n"
          "    [[ $cur == -* ]] || { _filedir; return; }\n\n"
          "    COMPREPLY=($(compgen -W '",
          stdout);
    for (const struct option_spec *spec = option_table; spec < option_table + option_count;
         spec++) {
        if (spec->heading)
            continue;
        fputs("\n        ", stdout);
        write_names(spec, " ");
        fputs(spec->name && needs_value(spec) ? "=" : "", stdout);
    }
    fputs("' -- \"$cur\"))\n"
          "    [[ ${COMPREPLY-} != *= ]] || compopt -o nospace\n"
          "} &&\n"
          "    complete -F _xtrace xtrace\n",
          stdout);
}
