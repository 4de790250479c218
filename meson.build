project(
  'xtrace',
  'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wimplicit-fallthrough',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

subdir('src')
if get_option('python')
  subdir_done()
endif

xtrace = executable(
  'xtrace',
  link_whole: command_line,
  link_args: '-Wl,--export-dynamic-symbol=xtrace_*', # for plugins
  dependencies: internals,
  install: true,
)
xtrace_valgrind = executable(
  'xtrace-valgrind',
  'src/cli/valgrind_main.c',
  c_args: version_argument,
  link_with: [valgrind_tools, command_line],
  dependencies: internals,
  install: true,
)

# What `meson install --no-rebuild` needs, without the tests.
alias_target('product', xtrace, xtrace_valgrind, libxtrace, completions)

subdir('tests')

install_man('man/xtrace.1', 'man/xtrace-valgrind.1')
install_subdir('include/xtrace', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'xtrace',
  description: 'Headers for plugins of xtrace, and for marking regions of a program',
  install_dir: get_option('datadir') / 'pkgconfig',
)
