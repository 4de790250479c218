sources += files(
  'batch.c',
  'follow.c',
  'landmarks.c',
  'ledger.c',
  'places.c',
  'plan.c',
  'stacks.c',
  'stream.c',
  'sync_calls.c',
  'tap.c',
  'verdict.c',
)
