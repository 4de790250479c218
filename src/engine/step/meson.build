sources += files(
  'step.c',
)
