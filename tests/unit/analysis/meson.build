unit_tests += {'stream': files('../decode/hex.c', 'scene.c', 'test_stream.c')}
