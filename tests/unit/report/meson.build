foreach name : ['core', 'counters', 'formats']
  unit_tests += {name: files('canned.c', 'test_' + name + '.c')}
endforeach
