unit_tests += {
  'names': files('test_names.c'),
  'program': files('test_program.c', 'scratch.c'),
}

# One library three ways: whole, stripped, and stripped with a link to its debug file.
inputs = meson.project_source_root() / 'testdata/symbols'
whole = custom_target(
  output: 'whole.so',
  input: [inputs / 'library.c', inputs / 'library.map'],
  command: [
    cc.cmd_array(),
    ['-shared', '-fPIC', '-g', '-O0', '@INPUT0@', '-o', '@OUTPUT@'],
    '-Wl,--build-id,--version-script=@INPUT1@,-Ttext-segment=0x200000',
  ],
  build_by_default: false,
)
objcopy = find_program('objcopy', required: false, disabler: true)
if is_disabler(objcopy)
  test('objcopy', missing, args: 'objcopy', suite: 'unit')
endif
debug_file = custom_target(
  output: 'linked.debug',
  input: whole,
  command: [objcopy, '--only-keep-debug', '--compress-debug-sections', '@INPUT@', '@OUTPUT@'],
)
stripped = custom_target(
  output: 'stripped.so',
  input: whole,
  command: [objcopy, '--strip-all', '@INPUT@', '@OUTPUT@'],
)
linked = custom_target(
  output: 'linked.so',
  input: [stripped, debug_file],
  command: [objcopy, '--add-gnu-debuglink=@INPUT1@', '@INPUT0@', '@OUTPUT@'],
)

test(
  'symbols',
  executable('test_symbols', 'test_symbols.c', 'scratch.c', dependencies: [fixtures]),
  depends: [whole, stripped, linked],
  workdir: meson.current_build_dir(),
  suite: 'unit',
  timeout: 120,
)
