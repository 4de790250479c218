sources += files(
  'call_steps.c',
  'calls.c',
  'frame_labels.c',
  'frames.c',
  'sprint.c',
  'stack_switch.c',
  'totals.c',
  'walk.c',
)
