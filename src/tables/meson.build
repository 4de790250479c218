libraries += dependency('jansson', version: '>= 2.13')
sources += files(
  'call_tree.c',
  'conditions.c',
  'counts.c',
  'intern.c',
  'plugin_layout.c',
  'report.c',
  'sheet.c',
  'stack_tree.c',
)
