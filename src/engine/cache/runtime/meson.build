sources += files(
  'arena_memory.c',
  'cache.c',
  'count_reader.c',
  'listing.c',
  'pages.c',
  'polling.c',
  'profile.c',
  'ring.c',
  'segment.c',
  'serve.c',
  'settle.c',
  'thread_context.c',
)
