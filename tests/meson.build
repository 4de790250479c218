# Building needs none of the tools for testing. Where one is missing, this fails for its tests.
missing = find_program('missing')

subdir('unit')
subdir('differential')
subdir('fuzz')
subdir('e2e')

# `meson test` leaves out the slow suite; `meson test --setup=full` runs it too.
add_test_setup('quick', exclude_suites: 'slow', is_default: true)
add_test_setup('full')
