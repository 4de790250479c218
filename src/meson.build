# Each directory adds its files to `sources` and the libraries behind it to `libraries`.
sources = []
libraries = []

subdir('util')
subdir('decode')
subdir('target')
subdir('symbols')
subdir('path')
subdir('models')
subdir('engine/code')
subdir('engine/cache/translate')
subdir('engine/task')
subdir('engine/step')
subdir('engine/cpu')
subdir('engine/cache/runtime')
subdir('engine/repeat')
subdir('engine/driver')
subdir('output')
subdir('verify')
subdir('tables')
subdir('counters')
subdir('counters/plugins')
subdir('analysis/places')
subdir('analysis/regions')
subdir('analysis/calls')
subdir('analysis')
subdir('traces')
subdir('recording')
subdir('report')
subdir('report/saved')
subdir('report/html')

includes = include_directories('.', '../include')
internals = declare_dependency(
  link_with: static_library('xtrace', sources, include_directories: includes, dependencies: libraries),
  include_directories: includes,
  dependencies: libraries,
)

subdir('library')
if get_option('python')
  subdir('python')
  subdir_done()
endif

version_argument = '-DXTRACE_VERSION="@0@"'.format(meson.project_version())
subdir('valgrind')
subdir('cli')
subdir('cli/completion')
