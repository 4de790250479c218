libraries += dependency('jansson', version: '>= 2.13')
sources += files(
  'callgrind.c',
  'columns.c',
  'counts.c',
  'csv.c',
  'file_name.c',
  'intern.c',
  'json.c',
  'labels.c',
  'layout.c',
  'output.c',
  'path_set.c',
  'pin.c',
  'report.c',
  'sheet.c',
  'text.c',
  'text_table.c',
)
