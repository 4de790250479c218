sources += files(
  'callgrind.c',
  'calls_json.c',
  'csv.c',
  'divergence_formats.c',
  'folded.c',
  'json.c',
  'labels.c',
  'path_set.c',
  'pin.c',
  'pprof.c',
  'text.c',
  'text_table.c',
)
