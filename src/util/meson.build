sources += files('alloc.c', 'escape.c', 'map.c', 'message.c', 'pool.c', 'terminal.c')
