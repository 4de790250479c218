#include "fixtures.h"

struct inventory test_inventory;
