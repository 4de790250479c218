sources += files(
  'cpu_share.c',
  'step.c',
)
