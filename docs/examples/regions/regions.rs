// A region that ends when its guard is dropped, also in a panic.
use std::arch::asm;

struct Region;

impl Region {
    fn begin(name: &str) -> Region {
        unsafe {
            asm!(".byte 0x0f, 0x1f, 0x87", ".ascii \"xtrN\"",
                 in("rdi") name.as_ptr(), in("rdx") name.len(), options(nostack, preserves_flags));
        }
        Region
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        unsafe {
            asm!(".byte 0x0f, 0x1f, 0x87", ".ascii \"xtrE\"", options(nostack, preserves_flags));
        }
    }
}

fn main() {
    let mut numbers = Vec::new();

    for _ in 0..3 {
        let _fill = Region::begin("fill");
        numbers.extend((0..1000u32).map(|i| i * 7919 % 1009));

        let _sort = Region::begin("sort");
        numbers.sort();
    }
    assert_eq!(numbers[0], 0);
}
