// Goroutines make garbage, and report in the order in which they finish.
// build: go build
package main

import (
	"fmt"
	"runtime"
	"time"
)

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

func main() {
	began := time.Now()
	done := make(chan int)
	trees := map[int]*node{}
	for i := 0; i < 8; i++ {
		trees[i] = tree(10)
		go func(i int) {
			for round := 0; round < 20; round++ {
				tree(12)
			}
			done <- i
		}(i)
	}
	for key := range trees {
		fmt.Println(key, <-done)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Println("collected", memory.NumGC > 0, memory.NumGC, time.Since(began))
}
