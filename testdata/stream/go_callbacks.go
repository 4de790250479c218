// Go calls C, which calls Go back, and the stack grows and is parked under both. `inside` runs 3
// times within `chosen`, of which once within `through_c`.
// build: go build
package main

/*
extern void called_back(int depth);
static __attribute__((noipa)) int through_c(int depth) { called_back(depth); return depth; }
*/
import "C"
import "time"

//go:noinline
func inside() {}

//go:noinline
func outside() {}

//go:noinline
func descend(depth int) int {
	var pad [64]int
	pad[depth&63] = depth
	if depth == 0 {
		time.Sleep(time.Millisecond)
		return 0
	}
	return descend(depth-1) + pad[(depth+1)&63]
}

//export called_back
func called_back(depth C.int) {
	descend(int(depth))
	inside()
}

//go:noinline
func chosen() {
	inside()
	C.through_c(100)
	inside()
}

func main() {
	chosen()
	outside()
}
