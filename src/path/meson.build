sources += files(
  'line_span.c',
  'path.c',
  'path_layout.c',
  'value.c',
  'value_layout.c',
)
