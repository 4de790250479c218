// Threads count words into one HashMap, whose order depends on random keys.
// build: rustc -O
use std::collections::HashMap;
use std::sync::{mpsc, Arc, Mutex};
use std::time::Instant;

fn main() {
    let began = Instant::now();
    let counts = Arc::new(Mutex::new(HashMap::new()));
    let (sender, receiver) = mpsc::channel();
    for worker in 0..std::thread::available_parallelism().unwrap().get() + 2 {
        let (counts, sender) = (counts.clone(), sender.clone());
        std::thread::spawn(move || {
            for i in 0..5000 {
                *counts.lock().unwrap().entry(format!("w{}", i * worker % 23)).or_insert(0) += 1;
            }
            sender.send(worker).unwrap();
        });
    }
    drop(sender);
    println!("{:?}", receiver.iter().collect::<Vec<_>>());
    println!("{:?} {:?}", counts.lock().unwrap(), began.elapsed());
}
