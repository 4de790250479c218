settle = executable(
  'test_settle',
  files('digest.c', 'snippets.S', 'subject.c', 'test_settle.c'),
  dependencies: fixtures,
)
foreach name, detail : {'tallies': '0', 'probes': '1', 'path': '2', 'addresses': '3'}
  test('settle_' + name, settle, args: detail, suite: 'unit', timeout: 600)
endforeach

unit_tests += {
  'encoder': files('test_encoder.c'),
  'translator': files('test_translator.c', 'canned_client.c'),
}
