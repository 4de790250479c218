unit_tests += {'verify': files('test_checks.c', '../decode/hex.c')}
