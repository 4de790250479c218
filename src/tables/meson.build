libraries += dependency('jansson', version: '>= 2.13')
sources += files(
  'counts.c',
  'intern.c',
  'plugin_layout.c',
  'report.c',
  'sheet.c',
)
