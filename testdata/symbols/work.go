// work runs the only bswap instruction of package main, 1000 times.
package main

import "math/bits"

var sink uint64 = 12345

//go:noinline
func work() {
	sink = bits.ReverseBytes64(sink) + 1
}

func main() {
	for i := 0; i < 1000; i++ {
		work()
	}
}
