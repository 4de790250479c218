// A region belongs to its thread, so the goroutine stays on one while it is inside.
package main

import (
	"runtime"
	"sort"
)

//go:noescape
func begin(name string)
func end()

func region(name string, work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	begin(name)
	defer end()
	work()
}

func main() {
	var numbers []int

	for round := 0; round < 3; round++ {
		region("fill", func() {
			for i := 0; i < 1000; i++ {
				numbers = append(numbers, i*7919%1009)
			}
			region("sort", func() { sort.Ints(numbers) })
		})
	}
}
