sources += files(
  'aslr.c',
  'inject.c',
  'launch.c',
  'maps.c',
  'memory.c',
  'modules.c',
  'procfs.c',
  'stop.c',
  'tracee.c',
)
