sources += files(
  'conventions.c',
  'core_model.c',
  'model_counters.c',
  'model_settings.c',
)
