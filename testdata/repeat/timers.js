// Timers with random delays, and work for the thread pool.
const began = process.hrtime.bigint();
const order = [];
for (let i = 0; i < 10; i++) setTimeout(() => order.push(i), Math.random() * 50);
require("crypto").randomBytes(4, (error, bytes) => order.push(bytes.toString("hex")));
const ticker = setInterval(() => order.push(Array.from({ length: 20000 }, Math.random).sort()[0]), 20);
setTimeout(() => {
  clearInterval(ticker);
  console.log(order.join(), Date.now(), process.hrtime.bigint() - began);
}, 100);
