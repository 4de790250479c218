// cmocka, with the headers that it expects to find included.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "fixtures.h"
#include <cmocka.h>
