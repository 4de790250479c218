foreach name : ['dispatcher', 'counters', 'formats', 'call_formats']
  unit_tests += {name: files('canned.c', '../decode/hex.c', 'test_' + name + '.c')}
endforeach
unit_tests += {'stack_tree': files('test_stack_tree.c')}
