sources += files(
  'code.c',
  'decline.c',
  'syscall_class.c',
)
