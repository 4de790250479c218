sources += files(
  'flow_graph.c',
  'leak_search.c',
  'leaks.c',
  'lockstep.c',
  'visits.c',
)
