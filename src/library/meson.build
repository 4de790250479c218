reader = static_library(
  'reader',
  'event_source.c',
  'field_arrays.c',
  'library_reader.c',
  dependencies: internals,
)

exports = meson.current_source_dir() / 'libxtrace.map'
library_recipe = {
  'sources': files('standalone.c'),
  'link_whole': reader,
  'dependencies': internals,
  'link_args': ['-Wl,--version-script=' + exports, '-Wl,--gc-sections'],
  'link_depends': exports,
  'install': true,
}

if get_option('python')
  subdir_done()
endif

# Clang leaves a sanitizer's functions undefined in a shared library.
libxtrace = shared_library(
  'xtrace',
  version: '1.0.0',
  override_options: get_option('b_sanitize') == 'none' ? [] : ['b_lundef=false'],
  kwargs: library_recipe,
)
import('pkgconfig').generate(
  name: 'libxtrace',
  description: 'Reads the recordings that xtrace writes',
  libraries: ['-L${libdir}', '-lxtrace'],
)
