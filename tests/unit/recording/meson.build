unit_tests += {'recording': files('test_recording.c')}
