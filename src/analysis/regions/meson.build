sources += files(
  'go_runtime.c',
  'goroutines.c',
  'nesting.c',
  'stacks.c',
  'suspended.c',
)
