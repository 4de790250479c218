sources += files(
  'alloc.c',
  'escape.c',
  'map.c',
  'message.c',
  'own_signals.c',
  'pool.c',
  'terminal.c',
)
