sources += files(
  'containment.c',
  'load.c',
  'registry.c',
  'restore.c',
  'second_copy.c',
  'validate.c',
)
libraries += cc.find_library('dl')
