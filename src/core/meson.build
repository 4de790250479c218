sources += files('code_filter.c', 'core.c', 'parts.c', 'sites.c')
