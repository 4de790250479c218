sources += files(
  'check_flow.c',
  'check_memory.c',
  'check_recorded.c',
  'check_registers.c',
  'check_values.c',
  'execution.c',
  'findings.c',
  'verifier.c',
)
