unit_tests += {
  'champsim_registers': files('test_champsim_registers.c', '../decode/hex.c'),
  'put': files('test_put.c'),
  'trace_formats': files('test_trace_formats.c', '../decode/hex.c'),
}
