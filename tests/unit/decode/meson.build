unit_tests += {
  'decode': files('test_decode.c', 'describe.c', 'hex.c'),
  'evaluate': files('test_evaluate.c', 'hex.c'),
  'masks': files('test_masks.c'),
  'template': files('test_template.c', 'describe.c', '../../differential/sweep.c'),
  'instruction_mnemonics': files('test_mnemonics.c', 'hex.c'),
}
