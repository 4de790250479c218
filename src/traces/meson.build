# libarchive would do for all three, but takes 2 ms to load.
libraries += [
  dependency('zlib'),
  dependency('liblzma', version: '>= 5.0'),
  dependency('libzstd', version: '>= 1.4'),
]
sources += files(
  'bbv.c',
  'champsim.c',
  'champsim_registers.c',
  'compress.c',
  'file.c',
  'formats.c',
  'lackey.c',
  'leave.c',
  'memo.c',
  'outlet.c',
  'pinatrace.c',
  'regcount.c',
  'sync.c',
  'tejas.c',
  'text.c',
  'trace.c',
)
