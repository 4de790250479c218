sources += files(
  'account.c',
  'attach.c',
  'call_class.c',
  'calls.c',
  'code.c',
  'control.c',
  'driver.c',
  'own_signals.c',
  'release.c',
  'restart.c',
  'rseq.c',
  'signals.c',
  'stops.c',
  'task.c',
)
subdir('step')
subdir('cache')
