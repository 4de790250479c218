// Goroutines that the runtime preempts with signals, growing stacks, and a recovered fault.
// build: go build
package main

import (
	"fmt"
	"os"
	"runtime"
)

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func load(pointer *int) (value int) {
	defer func() { fmt.Println(recover() != nil) }()
	return *pointer
}

func main() {
	results, sum := make(chan int), 0
	for i := 0; i < 8; i++ {
		go func(n int) { results <- fib(n) }(26 + i)
	}
	for i := 0; i < 8; i++ {
		runtime.GC()
		sum += <-results
	}
	fmt.Println(sum, load(nil))
	os.Exit(3)
}
