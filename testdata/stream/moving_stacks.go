// Each scenario calls `inside` 1,000 times within calls of `chosen`, and `outside` before, after
// and beside them.
// build: go build
package main

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var sink int64
var scenarios = map[string]func(){
	"grows": grows, "shrinks": shrinks, "migrates": migrates, "preempted": preempted,
	"recovers": recovers, "exits": exits, "allocates": allocates,
}

//go:noinline
func inside() {}

//go:noinline
func outside() {}

//go:noinline
func chosen(body func()) {
	body()
	atomic.AddInt64(&sink, 1)
}

func repeat(times int, body func()) {
	for i := 0; i < times; i++ {
		body()
	}
}

// Calls `body` below this many frames of half a KiB.
//
//go:noinline
func descend(depth int, body func()) int {
	var pad [64]int
	pad[depth&63] = depth
	if depth == 0 {
		body()
		return 0
	}
	return descend(depth-1, body) + pad[(depth+1)&63]
}

func together(count int, body func(index int)) {
	var group sync.WaitGroup
	group.Add(count)
	for i := 0; i < count; i++ {
		go func(index int) {
			defer group.Done()
			body(index)
		}(i)
	}
	group.Wait()
}

// The even goroutines run `body` within `chosen`. The odd ones are alike but for that.
func pairs(count int, body func(work func())) {
	together(2*count, func(index int) {
		if index%2 == 0 {
			chosen(func() { body(inside) })
		} else {
			body(outside)
		}
		outside()
	})
}

func grows() {
	pairs(2, func(work func()) {
		descend(100, func() { repeat(250, work) })
		repeat(250, work)
	})
}

// The collector shrinks the stacks while their goroutines are parked.
func shrinks() {
	pairs(2, func(work func()) {
		descend(100, work)
		repeat(2, runtime.GC)
		repeat(499, work)
	})
}

func migrates() {
	pairs(5, func(work func()) {
		for i := 0; i < 200; i++ {
			descend(i/10, runtime.Gosched)
			work()
		}
	})
}

// On one thread, only a signal can stop the loop that waits for the other goroutine.
func preempted() {
	var turn int32
	runtime.GOMAXPROCS(1)
	pairs(1, func(work func()) {
		repeat(500, work)
		atomic.AddInt32(&turn, 1)
		for atomic.LoadInt32(&turn) < 2 {
		}
		time.Sleep(time.Millisecond)
		repeat(500, work)
	})
}

func survive(body func()) {
	defer func() { recover() }()
	body()
}

// One panic ends within `chosen`, and one beyond it.
func recovers() {
	fail := func() { descend(50, func() { panic("on purpose") }) }
	survive(func() {
		chosen(func() {
			survive(fail)
			repeat(1000, inside)
			fail()
		})
	})
	outside()
}

// Later goroutines get the records and stacks of those that ended within `chosen`.
func exits() {
	repeat(10, func() {
		together(1, func(int) { chosen(func() { repeat(100, inside); runtime.Goexit() }) })
		together(2, func(int) { descend(1, outside) })
	})
}

// A goroutine that helps the collector may have its stack shrunk while it is on the system stack.
func allocates() {
	pairs(4, func(work func()) {
		var kept [8][]*int
		for i := 0; i < 250; i++ {
			descend(i%25/24*100, work)
			kept[i%8] = make([]*int, 4096)
		}
		runtime.KeepAlive(&kept)
	})
}

func main() {
	runtime.GOMAXPROCS(3)
	outside()
	scenarios[os.Args[1]]()
	outside()
}
