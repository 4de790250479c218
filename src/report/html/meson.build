sources += files(
  'page.c',
  'page_breakdowns.c',
  'page_calls.c',
  'page_counters.c',
  'page_sources.c',
  'page_values.c',
)
libraries += dependency('zlib')

sources += custom_target(
  'page-template',
  command: [find_program('embed.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  input: 'web/page.html',
  output: 'page_template.c',
  depfile: 'page_template.d',
)
