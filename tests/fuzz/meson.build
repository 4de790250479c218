recordings = files(
  '../../testdata/recordings/version1.xtr',
  '../../testdata/recordings/version2.xtr',
)
reports = files(
  'seeds/calls.json',
  'seeds/events.json',
  'seeds/memory.json',
  'seeds/parts.json',
  'seeds/plugin.json',
  'seeds/registers.json',
  'seeds/run.json',
)

# Each target is the file of its name.
fuzz_targets = {
  'recording': {'mutator': 'mutate_recording.c', 'seeds': recordings},
  'replay': {'mutator': 'mutate_recording.c', 'seeds': recordings},
  'reports': {'mutator': 'mutate_report.c', 'seeds': reports},
}

foreach name, target : fuzz_targets
  parts = static_library(
    'fuzz_' + name,
    name + '.c',
    target['mutator'],
    'invocation.c',
    dependencies: internals,
  )
  linked = {'link_with': [parts, reader, command_line], 'dependencies': internals}
  seeded = executable('seeded_' + name, 'seeded.c', kwargs: linked)
  test('fuzz_' + name, seeded, args: target['seeds'], suite: 'unit', timeout: 120)

  # scripts/fuzz builds and runs this one, with Clang.
  executable(
    'fuzz_' + name,
    link_whole: parts,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
    kwargs: linked,
  )
endforeach
