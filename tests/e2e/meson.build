# pytest finds every test_*.py here, and spreads the tests over the CPUs.
pytest = find_program('pytest-3', 'pytest', required: false, disabler: true)

foreach suite, marks : {'e2e': 'not slow', 'slow': 'slow'}
  if is_disabler(pytest)
    test(suite, missing, args: 'pytest', suite: suite)
  endif
  test(
    suite,
    pytest,
    args: [
      meson.current_source_dir(),
      '--numprocesses=auto',
      '--junitxml=' + meson.current_build_dir() / suite + '.xml',
      '-m', marks,
    ],
    env: {'XTRACE': xtrace.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: [xtrace, xtrace_valgrind, libxtrace],
    suite: suite,
    is_parallel: false,
    timeout: 0,
  )
endforeach
