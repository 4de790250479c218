sources += files(
  'adopted.c',
  'catalogue.c',
  'debug_file.c',
  'demangle.c',
  'die_names.c',
  'frame_rules.c',
  'function_names.c',
  'function_starts.c',
  'go_table.c',
  'image.c',
  'inline_ranges.c',
  'inlines.c',
  'lack.c',
  'line_program.c',
  'lines.c',
  'plt.c',
  'program.c',
  'rust_names.c',
  'source_path.c',
  'symbol_names.c',
  'symbols.c',
  'table.c',
  'unpack.c',
)
libraries += [
  dependency('libelf', version: '>= 0.171'),
  dependency('libdw', version: '>= 0.171'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

subdir('generated')
