sources += files(
  'bytes.c',
  'chunk.c',
  'chunk_file.c',
  'chunk_queue.c',
  'chunk_writer.c',
  'differences.c',
  'divergence.c',
  'model.c',
  'player.c',
  'read_code.c',
  'read_generated.c',
  'read_names.c',
  'read_threads.c',
  'record_decoder.c',
  'record_encoder.c',
  'recorder.c',
  'run_facts.c',
  'slice.c',
  'value_records.c',
  'write_code.c',
  'write_generated.c',
  'write_names.c',
  'write_threads.c',
)

libraries += dependency('threads')

subdir('leaks')
