command_line = static_library(
  'cli',
  'command.c',
  'cpu_features.c',
  'destination.c',
  'main.c',
  'option_table.c',
  'options.c',
  'progress.c',
  'run.c',
  'values.c',
  c_args: '-DXTRACE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: internals,
)
