sources += files(
  'built_in.c',
  'flops.c',
  'footprint.c',
  'jumpmix.c',
  'memaccess.c',
  'opcodes.c',
  'regcount.c',
  'sync.c',
)
