sources += files(
  'callgrind.c',
  'csv.c',
  'divergence_formats.c',
  'json.c',
  'labels.c',
  'path_set.c',
  'pin.c',
  'text.c',
  'text_table.c',
)
