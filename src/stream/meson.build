sources += files('batch.c', 'ledger.c', 'plan.c', 'stream.c')
