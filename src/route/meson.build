sources += files('layout.c', 'route.c')
