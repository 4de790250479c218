// One function that runs long enough to be compiled.
function spin(seed) {
  for (let i = 0; i < 1e8; i++) seed = (seed * 31 + (seed >> 7)) & 0xffff;
  return seed;
}

console.log(process.pid, spin(1) >= 0);
