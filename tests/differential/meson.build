differential = executable(
  'differential',
  files('compare.c', 'main.c', 'sweep.c', '../unit/decode/describe.c'),
  dependencies: [internals, dependency('libelf'), cc.find_library('dl')],
)
test('decoders', differential, suite: 'differential', timeout: 300)
