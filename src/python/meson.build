# What pip installs: the module, with a libxtrace of its own beside it.
python = import('python').find_installation(pure: false)

python.install_sources(
  'xtrace/__init__.py',
  'xtrace/_library.py',
  'xtrace/py.typed',
  subdir: 'xtrace',
)
shared_module(
  'xtrace',
  install_dir: python.get_install_dir(subdir: 'xtrace'),
  kwargs: library_recipe,
)
