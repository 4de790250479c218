sources += files(
  'check_table.c',
  'conventions.c',
  'core_model.c',
  'inline_models.c',
  'miss_counts.c',
  'miss_log.c',
  'model_counters.c',
  'model_settings.c',
  'model_steps.c',
  'simulator.c',
)
