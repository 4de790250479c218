sources += files(
  'demangle.c',
  'image.c',
  'lines.c',
  'names.c',
  'plt.c',
  'program.c',
  'symbols.c',
  'table.c',
  'unwind.c',
)
libraries += [
  dependency('libelf', version: '>= 0.171'),
  dependency('libdw', version: '>= 0.171'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
