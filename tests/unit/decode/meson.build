unit_tests += {
  'decode': files('test_decode.c', 'describe.c', 'hex.c'),
  'evaluate': files('test_evaluate.c', 'hex.c'),
  'stencil': files('test_stencil.c', 'describe.c', '../../differential/sweep.c'),
  'instruction_names': files('test_names.c', 'hex.c'),
}
