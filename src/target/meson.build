sources += files(
  'inject.c',
  'launch.c',
  'maps.c',
  'memory.c',
  'procfs.c',
  'stop.c',
  'tracee.c',
)
