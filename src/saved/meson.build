sources += files('align.c', 'diff.c', 'diff_formats.c', 'gate.c', 'merge.c', 'read.c')
