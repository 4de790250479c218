settle = executable(
  'test_settle',
  files(
    'digest.c',
    'filter_digest.c',
    'model_digest.c',
    'snippets.S',
    'subject.c',
    'test_settle.c',
  ),
  dependencies: fixtures,
)
details = {'tallies': '0', 'probes': '1', 'path': '2', 'addresses': '3', 'models': '1m'}
details += {'budget': '0b', 'endless_budget': '0e'}
details += {'spans': '1s', 'call_sums': '1c', 'bare_records': '1r'}
foreach name, detail : details
  # CI leaves the lengthy ones out of its second run, which has sanitizers.
  suites = name in ['probes', 'models'] ? ['unit'] : ['unit', 'lengthy']
  test('settle_' + name, settle, args: detail, suite: suites, timeout: 600)
endforeach
test('settle_virtual_times', settle, args: ['1b', 'time_stamps'], suite: 'unit', timeout: 600)

# Values make translations longer, so they get only the snippets that bear on them.
foreach kind : ['values', 'rep', 'masked']
  test('settle_with_values_' + kind, settle, args: ['3v', kind + '_*'], suite: 'unit', timeout: 600)
endforeach

unit_tests += {
  'encoder': files('test_encoder.c'),
  'translator': files('test_translator.c', 'canned_client.c'),
}
