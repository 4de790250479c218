cmocka = dependency('cmocka', required: false, disabler: true)
if is_disabler(cmocka)
  test('cmocka', missing, args: 'cmocka', suite: 'unit')
endif

fixtures = declare_dependency(
  link_with: static_library('fixtures', 'fixtures.c', dependencies: internals),
  dependencies: [internals, cmocka],
)

# Each directory names its test programs in `unit_tests`, as {name: sources}.
unit_tests = {}
subdir('util')
subdir('decode')
subdir('symbols')
subdir('engine')
subdir('report')
subdir('recording')
subdir('analysis')
subdir('plugin')
subdir('traces')
subdir('verify')

foreach name, test_sources : unit_tests
  program = executable('test_' + name, test_sources, dependencies: fixtures)
  test(name, program, suite: 'unit', timeout: 120)
endforeach
