sources += files('alloc.c', 'map.c', 'message.c')
