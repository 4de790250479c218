# libarchive would do for all three, but takes 2 ms to load.
libraries += [
  dependency('zlib'),
  dependency('liblzma', version: '>= 5.0'),
  dependency('libzstd', version: '>= 1.4'),
]
sources += files(
  'basic_blocks.c',
  'bbv_trace.c',
  'champsim_registers.c',
  'champsim_trace.c',
  'compress.c',
  'lackey_trace.c',
  'leave_trace.c',
  'memo.c',
  'pinatrace_trace.c',
  'regcount_trace.c',
  'sync_trace.c',
  'tejas_trace.c',
  'text_trace.c',
  'trace.c',
  'trace_file.c',
  'trace_format.c',
)
