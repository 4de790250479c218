// A plugin in C++ that reports its arguments, and calls functions of both headers.
// With the argument row=N it asks for that row of a table that has only row 0.
// build: g++ -fvisibility=hidden
#include <map>
#include <string>

#include <xtrace/counter.h>

static std::map<std::string, std::string> given;

static const char *create(void **, const xtrace_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        given[arguments[i].key] = arguments[i].value;
    return nullptr;
}

static void finish(void *, xtrace_sheet *sheet)
{
    uint64_t row = given.count("row") ? std::stoi(given["row"]) : 0;
    size_t cursor = 0;

    for (const auto &[key, value] : given)
        *xtrace_cells(sheet, 1, xtrace_name(key.c_str())) = xtrace_name(value.c_str());
    *xtrace_cells(sheet, 0, row) = xtrace_name(xtrace_register(1)->name);
    xtrace_next_row(sheet, 1, &cursor, &row);
}

static const xtrace_column value[] = {{"value", nullptr, XTRACE_TEXT}};
static const xtrace_table tables[] = {
    {nullptr, nullptr, XTRACE_TOTALS, 1, value},
    {"arguments", nullptr, XTRACE_NAMED_ROWS, 1, value},
};

const xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION, .name = "echo",   XTRACE_TABLES(tables),
    .create = create,       .finish = finish,
};
