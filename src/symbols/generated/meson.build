sources += files(
  'announcements.c',
  'generated_names.c',
  'jitdump.c',
  'perf_map.c',
  'runtime_files.c',
)
