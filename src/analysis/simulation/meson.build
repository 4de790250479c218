sources += files(
  'miss_log.c',
  'model_steps.c',
  'simulator.c',
)
