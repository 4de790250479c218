sources += files('alloc.c', 'map.c', 'message.c')
sources += files('escape.c')
