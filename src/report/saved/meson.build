sources += files(
  'align.c',
  'diff.c',
  'diff_formats.c',
  'gate.c',
  'merge.c',
  'pair.c',
  'pair_paths.c',
  'plain_names.c',
  'read.c',
)
