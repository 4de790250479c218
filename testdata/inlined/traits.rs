// build: rustc -O -g
// As helpers.c, in Rust.

use std::arch::asm;
use std::ptr::read_volatile;

struct Counter;

impl Counter {
    #[inline(always)]
    fn bump(&self) {
        unsafe { asm!(".rept 10", "cmc", ".endr") }
        both();
    }
}

#[inline(always)]
fn both() {
    unsafe { asm!(".rept 100", "cmc", ".endr") }
}

fn main() {
    Counter.bump();
    let pointer = unsafe { read_volatile(&(both as fn())) };
    pointer();
}
