sources += files(
  'cpu_share.c',
  'marks.c',
  'own_calls.c',
  'path_log.c',
  'signals.c',
  'stats.c',
  'tally.c',
  'task.c',
  'template_sums.c',
  'value_log.c',
)
