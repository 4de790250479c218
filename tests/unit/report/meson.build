foreach name : ['dispatcher', 'counters', 'formats']
  unit_tests += {name: files('canned.c', '../decode/hex.c', 'test_' + name + '.c')}
endforeach
