sources += files('counters.c', 'flops.c', 'jumpmix.c', 'memaccess.c', 'opcodes.c', 'regcount.c')
