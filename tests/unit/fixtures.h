// Records for tests that have no process to get them from.
#pragma once

#include "path/inventory.h"

extern struct inventory test_inventory;

// Initialisers of a struct module and a struct thread_record, from the fields of their records.
#define TEST_MODULE(...)                                                      \
    {                                                                         \
        {__VA_ARGS__}, &test_inventory.modules, .file.fault = "it is made up" \
    }
#define TEST_THREAD(...)               \
    {                                  \
        {__VA_ARGS__}, &test_inventory \
    }
