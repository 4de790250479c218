sources += files(
  'capstone.c',
  'corrected.c',
  'decode.c',
  'draft.c',
  'encoding.c',
  'evaluate.c',
  'families.c',
  'flops.c',
  'forms.c',
  'full.c',
  'names.c',
  'patterns.c',
  'prefixes.c',
  'registers.c',
  'repairs.c',
  'shape.c',
  'stencil.c',
  'zydis.c',
)
libraries += [
  dependency('capstone', version: '>= 4.0.2', include_type: 'system'),
  cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]
