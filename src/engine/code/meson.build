sources += files(
  'code.c',
  'syscall_class.c',
)
