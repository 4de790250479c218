sources += files(
  'columns.c',
  'file_name.c',
  'output.c',
  'output_stream.c',
  'spool.c',
)
