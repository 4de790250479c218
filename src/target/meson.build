sources += files(
  'aslr.c',
  'holdings.c',
  'inject.c',
  'launch.c',
  'mapped_file.c',
  'maps.c',
  'memory.c',
  'modules.c',
  'procfs.c',
  'stop.c',
  'tracee.c',
)
