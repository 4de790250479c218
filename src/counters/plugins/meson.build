sources += files(
  'containment.c',
  'load.c',
  'registry.c',
  'restore.c',
  'validate.c',
)
libraries += cc.find_library('dl')
