// Threads, one of which panics and unwinds.
// build: rustc -O
use std::{panic, process, thread};

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let workers: Vec<_> = (0..4u64)
        .map(|n| thread::spawn(move || (0..100_000u64).map(|i| i * i % n).sum::<u64>()))
        .collect();
    for worker in workers {
        println!("{:?}", worker.join().ok());
    }
    process::exit(3);
}
