sources += files(
  'call_steps.c',
  'calls.c',
  'frame_labels.c',
  'frames.c',
  'sprint.c',
  'stack_switch.c',
  'stack_view.c',
  'totals.c',
  'walk.c',
)
