sources += files(
  'cpu_model.c',
  'first_stack.c',
  'queries.c',
)
