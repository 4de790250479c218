sources += files(
  'alloc.c',
  'escape.c',
  'failure.c',
  'map.c',
  'message.c',
  'own_signals.c',
  'pool.c',
  'pool_blocks.c',
  'terminal.c',
)
