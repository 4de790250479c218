// Goroutines keep their stacks while these grow, and through waits, preemption and a panic.
// build: go build
// counts: vary with timing
// stack: main.main 1
// stack: main.main;main.leaf 1
// stack: main.grower 4
// stack: main.grower;main.grow 4
// stack: main.grower;main.grow;main.grow 4
// stack: main.grower;main.grow;main.grow;main.grow 4
// stack: main.grower;main.grow;main.grow;main.grow;main.leaf 4
// stack: main.grower;main.grow;main.grow;main.leaf 4
// stack: main.grower;main.grow;main.leaf 4
// stack: main.player 2
// stack: main.player;main.pass 200
// stack: main.player;main.pass;main.leaf 200
// stack: main.spinner 3
// stack: main.spinner;main.spin 3
// stack: main.spinner;main.leaf 3
// stack: main.survivor 2
// stack: main.survivor;main.guarded 2
// stack: main.survivor;main.guarded;main.fails 2
// stack: main.survivor;main.guarded;main.fails;main.rescue 2
// stack: main.survivor;main.leaf 2
package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

var (
	done           sync.WaitGroup
	spinning, stop int32
	turns          int32
	nowhere        *int
)

//go:noinline
func leaf() {}

//go:noinline
func grow(depth int) byte {
	var large [20000]byte
	large[depth] = 1
	if depth > 0 {
		large[1] = grow(depth - 1)
	}
	leaf()
	return large[depth+1]
}

func grower() {
	grow(2)
	done.Done()
}

var ball = make(chan int)
var players int32

//go:noinline
func pass(sends bool) {
	if sends {
		ball <- 1
	} else {
		<-ball
	}
	leaf()
}

func player() {
	sends := atomic.AddInt32(&players, 1) == 1
	for i := 0; i < 100; i++ {
		pass(sends)
	}
	done.Done()
}

// It makes no call, so only a signal can take its thread away.
//
//go:noinline
func spin() {
	atomic.AddInt32(&spinning, 1)
	for atomic.LoadInt32(&stop) == 0 {
		atomic.AddInt32(&turns, 1)
	}
}

func spinner() {
	spin()
	leaf()
	done.Done()
}

func rescue() {
	recover()
}

var failures int32

//go:noinline
func fails() {
	if atomic.AddInt32(&failures, 1) == 1 {
		panic("on purpose")
	}
	*nowhere = 1
}

//go:noinline
func guarded() {
	defer rescue()
	fails()
}

func survivor() {
	guarded()
	leaf()
	done.Done()
}

func start(count int, body func()) {
	done.Add(count)
	for i := 0; i < count; i++ {
		go body()
	}
}

func main() {
	runtime.GOMAXPROCS(2)
	start(4, grower)
	start(2, player)
	start(2, survivor)
	start(3, spinner)
	for atomic.LoadInt32(&spinning) < 3 {
		runtime.Gosched()
	}
	runtime.GC()
	atomic.StoreInt32(&stop, 1)
	done.Wait()
	leaf()
}
