sources += files('decode.c', 'draft.c', 'evaluate.c', 'prefixes.c', 'registers.c', 'zydis.c')
libraries += [
  dependency('capstone', version: '>= 4.0.2', include_type: 'system'),
  cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]
