sources += files(
  'go_runtime.c',
  'goroutines.c',
  'stacks.c',
  'suspended.c',
)
