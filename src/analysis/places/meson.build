sources += files(
  'namesakes.c',
  'places.c',
)
