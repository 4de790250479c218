foreach name : ['stream', 'calls']
  unit_tests += {name: files('../decode/hex.c', 'scene.c', 'test_' + name + '.c')}
endforeach
