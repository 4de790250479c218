// Go calls C, which calls Go back. The goroutine's stack grows, and it waits, under both.
// build: go build
// stack: main.main 1
// stack: main.main;main.outer 2
// stack: main.main;main.outer;in_c 2
// stack: main.main;main.outer;in_c;main.inner 2
// stack: main.main;main.outer;in_c;main.inner;main.grows 2
// stack: main.main;main.outer;in_c;main.inner;main.leaf 2
// stack: main.main;main.outer;in_c;leaf_in_c 2
// stack: main.main;main.outer;main.leaf 2
package main

/*
extern void called_back(void);
static __attribute__((noipa)) void leaf_in_c(void) {}
static __attribute__((noipa)) void in_c(void) { called_back(); leaf_in_c(); }
*/
import "C"
import "runtime"
import "time"

var index = 1

//go:noinline
func leaf() {}

//go:noinline
func grows() byte {
	var large [100000]byte
	large[index] = 1
	time.Sleep(time.Millisecond)
	runtime.GC() // it goes to the system stack, where C's frames are
	return large[index+1]
}

//go:noinline
func inner() {
	grows()
	leaf()
}

//export called_back
func called_back() {
	inner()
}

//go:noinline
func outer() {
	C.in_c()
	leaf()
}

func main() {
	outer()
	outer()
}
