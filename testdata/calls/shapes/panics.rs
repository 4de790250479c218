// A panic ends the frames that it passes, and drops what they hold.
// build: rustc
// stack: catches 2
// stack: catches;holds 2
// stack: catches;holds;fails 2
// stack: catches;holds;release 2
// stack: catches;leaf 2

fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        release();
    }
}

#[no_mangle]
#[inline(never)]
fn release() {
    black_box(1);
}

#[no_mangle]
#[inline(never)]
fn leaf() {
    black_box(2);
}

#[no_mangle]
#[inline(never)]
fn fails(really: bool) {
    if really {
        panic!("on purpose");
    }
}

#[no_mangle]
#[inline(never)]
fn holds(really: bool) {
    let _guard = Guard;
    fails(really);
}

#[no_mangle]
#[inline(never)]
fn catches(really: bool) {
    assert_eq!(std::panic::catch_unwind(|| holds(really)).is_err(), really);
    leaf();
}

fn main() {
    catches(black_box(true));
    catches(black_box(false));
}
