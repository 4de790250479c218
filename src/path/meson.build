sources += files(
  'line_span.c',
  'path.c',
  'path_layout.c',
  'route.c',
  'value.c',
  'value_layout.c',
)
