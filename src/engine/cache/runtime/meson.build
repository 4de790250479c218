sources += files(
  'cache.c',
  'count_reader.c',
  'hot_path.c',
  'link.c',
  'pages.c',
  'polling.c',
  'profile.c',
  'ring.c',
  'segment.c',
  'serve.c',
  'settle.c',
  'thread_context.c',
)
