sources += files(
  'namesakes.c',
  'places.c',
  'unnamed.c',
)
