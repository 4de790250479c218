seeded = executable(
  'fuzz_seeded',
  'seeded.c',
  'target.c',
  link_with: command_line,
  dependencies: internals,
)
test('fuzz', seeded, args: files('../../testdata/recordings/version1.xtr'), suite: 'unit', timeout: 120)

# scripts/fuzz builds and runs this one, with Clang.
executable(
  'fuzz_replay',
  'target.c',
  link_with: command_line,
  link_args: '-fsanitize=fuzzer',
  dependencies: internals,
  build_by_default: false,
)
