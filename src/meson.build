# Each directory adds its files to `sources` and the libraries behind it to `libraries`.
sources = []
libraries = []

subdir('util')
subdir('decode')
subdir('symbols')
subdir('route')
subdir('target')
subdir('engine')
subdir('report')
subdir('plugin')
subdir('saved')
subdir('counters')
subdir('core')
subdir('traces')
subdir('stream')
subdir('recording')
subdir('verify')

includes = include_directories('.', '../include')
internals = declare_dependency(
  link_with: static_library('xtrace', sources, include_directories: includes, dependencies: libraries),
  include_directories: includes,
  dependencies: libraries,
)

subdir('cli')
subdir('completion')
