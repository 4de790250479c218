unit_tests += {'plugin_tables': files('test_tables.c')}
