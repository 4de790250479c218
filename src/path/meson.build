sources += files(
  'path.c',
  'path_layout.c',
)
