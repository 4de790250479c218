sources += files(
  'capstone.c',
  'corrected.c',
  'decode.c',
  'draft.c',
  'encoding.c',
  'evaluate.c',
  'families.c',
  'float_ops.c',
  'forms.c',
  'full.c',
  'idioms.c',
  'isa_level.c',
  'masks.c',
  'mnemonics.c',
  'moves.c',
  'patterns.c',
  'prefixes.c',
  'registers.c',
  'repairs.c',
  'shape.c',
  'template.c',
  'zydis.c',
)

# Zydis has no pkg-config file, so its header has to tell its version.
zydis = cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')
zydis_major = cc.compute_int('ZYDIS_VERSION >> 48', prefix: '#include <Zydis/Zydis.h>')
if zydis_major < 4
  error(
    'xtrace needs Zydis 4 or later, and this is Zydis @0@.'.format(zydis_major),
    'Use Debian 12, Ubuntu 24.04 or a later one, or install Zydis from source.',
  )
endif
libraries += [
  dependency('capstone', version: '>= 4.0.2', include_type: 'system'),
  zydis,
]
