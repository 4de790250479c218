sources += files(
  'path.c',
  'path_layout.c',
  'value.c',
  'value_layout.c',
)
