// Shaped as gungraun's macros shape a benchmark: only the function in the wrapper module is measured.
// build: rustc -O -g
use std::process::Command;

// Two instructions a round.
#[inline(always)]
fn work(rounds: u64) {
    unsafe { std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) rounds => _) }
}

mod bench {
    pub mod __gungraun_wrapper_mod {
        #[inline(never)]
        pub fn bench() {
            crate::work(1000)
        }
    }
}

fn main() {
    work(100_000);
    bench::__gungraun_wrapper_mod::bench();
    std::thread::spawn(|| work(10)).join().unwrap();
    Command::new("/bin/true").status().unwrap();
}
