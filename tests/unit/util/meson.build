unit_tests += {'map': files('test_map.c')}
