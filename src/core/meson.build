sources += files(
  'code_filter.c',
  'core.c',
  'namesakes.c',
  'parts.c',
  'sites.c',
)
