// Each trial takes two numbers and gives one, so that Go and the decompiled C can be compared.
package main

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

type point struct {
	x, y int
	name string
}

type wide struct {
	cells [20]int
	tag   string
}

type node struct {
	value int
	next  *node
}

type shape interface{ area() int }
type square struct{ side int }
type oblong struct{ w, h int }

func (s *square) area() int { return s.side * s.side }
func (o *oblong) area() int { return o.w * o.h }

var words = [...]string{"alpha", "beta", "gamma", "", "quiet", "a longer one"}

//go:noinline
func word(n int) string { return words[uint(n)%uint(len(words))] }

//go:noinline
func digest(s string) (sum int) {
	for i := 0; i < len(s); i++ {
		sum = sum*31 + int(s[i])
	}
	return sum
}

//go:noinline
func divide(a, b int) (int, int, error) {
	if b%3 == 0 {
		return 0, 0, errors.New("no thirds")
	}
	return a / b, a % b, nil
}

//go:noinline
func numbers(n int) (all []int) {
	for i := range n & 31 {
		all = append(all, i*n)
	}
	return all
}

//go:noinline
func move(p point, by int) point { return point{p.x + by, p.y - by, p.name + "!"} }

//go:noinline
func fill(n int) (w wide) {
	for i := range w.cells {
		w.cells[i] = i * n
	}
	w.tag = word(n)
	return w
}

//go:noinline
func weigh(w wide, at int) int { return w.cells[uint(at)%20] + len(w.tag) }

//go:noinline
func many(a, b, c, d, e, f, g, h, i, j, k int) (int, int, int, int, int, int, int, int) {
	return a + k, b ^ j, c - i, d * h, e + g, f, a - b, k - j
}

//go:noinline
func pick(n int) shape {
	if n&1 == 0 {
		return &square{n}
	}
	return &oblong{n, 3}
}

//go:noinline
func adder(n int) func(int) int { return func(m int) int { n += m; return n } }

//go:noinline
func box(n int) any {
	if n&1 == 0 {
		return n * 1000
	}
	return word(n)
}

//go:noinline
func sum(all ...int) (total int) {
	for _, each := range all {
		total += each
	}
	return total
}

//go:noinline
func scale(x float64, n int, y float32) (float64, bool) { return x*float64(n) + float64(y), x > 3 }

func trialResults(a, b int) int {
	q, r, err := divide(a, b)
	if err != nil {
		return digest(err.Error())
	}
	return q*7 + r
}

func trialStruct(a, b int) int {
	p := move(point{a, b, word(a)}, b)
	return p.x*p.y + digest(p.name)
}

func trialMany(a, b int) int {
	c, d, e, f, g, h, i, j := many(a, b, 3, 4, a, 6, b, 8, a, 10, b)
	return c + 2*d + 3*e + 4*f + 5*g + 6*h + 7*i + 8*j
}

func trialClosure(a, b int) int {
	add := adder(a)
	return add(b) * add(3)
}

func trialTypeSwitch(a, b int) int {
	switch value := box(a).(type) {
	case int:
		return value + b
	case string:
		return digest(value)
	}
	return -1
}

func trialStringSwitch(a, b int) int {
	switch word(a) {
	case "quiet":
		return 1
	case "a longer one", "beta":
		return 2
	case word(b):
		return 3
	}
	return 4
}

func trialBytes(a, b int) int {
	text := []byte(word(a))
	for i := range text {
		text[i] ^= byte(b)
	}
	return digest(string(text))
}

func trialSlicing(a, b int) (total int) {
	for s := word(a) + word(b); len(s) > 1; s = s[2:] {
		total += digest(s[:len(s)-1])
	}
	return total
}

func trialList(a, b int) (total int) {
	var head *node
	for _, each := range numbers(a) {
		head = &node{each + b, head}
	}
	for ; head != nil; head = head.next {
		total = total*3 + head.value
	}
	return total
}

func trialSwap(a, b int) int {
	s, t := word(a), word(b)
	for i := range a & 7 {
		s, t = t, s+word(i)
	}
	return digest(s) - digest(t)
}

func trialCopy(a, b int) int {
	all := make([]int, b&15)
	return copy(all, numbers(a)) + sum(all...)
}

func trialFloats(a, b int) int {
	x, isLarge := scale(float64(a&255)/4, b&63, 1.5)
	if isLarge {
		return int(x)
	}
	return int(-x * 8)
}

func trialDefer(a, b int) (total int) {
	defer func() { total *= b }()
	return digest(word(a))
}

func trialOrder(a, b int) int {
	if word(a) < word(b) {
		return 1
	}
	return 0
}

func trialAppend(a, b int) int    { return sum(append(numbers(a), numbers(b)...)...) }
func trialVariadic(a, b int) int  { return sum(a, b, a*b) }
func trialLarge(a, b int) int     { return weigh(fill(a), b) }
func trialInterface(a, b int) int { return pick(a).area() - pick(b).area() }
func trialBits(a, b int) int      { return bits.Len(uint(a)) + int(bits.RotateLeft32(uint32(a), b)) }
func trialLibrary(a, b int) int   { return digest(strings.TrimLeft(strconv.Itoa(a), "-1") + word(b)) }

var trials = map[string]func(int, int) int{
	"Results": trialResults, "Struct": trialStruct, "Many": trialMany, "Closure": trialClosure,
	"TypeSwitch": trialTypeSwitch, "StringSwitch": trialStringSwitch, "Bytes": trialBytes,
	"Slicing": trialSlicing, "List": trialList, "Swap": trialSwap, "Copy": trialCopy,
	"Floats": trialFloats, "Defer": trialDefer, "Order": trialOrder, "Append": trialAppend,
	"Variadic": trialVariadic, "Large": trialLarge, "Interface": trialInterface, "Bits": trialBits,
	"Library": trialLibrary,
}

func main() {
	for name, trial := range trials {
		for i := range 40 {
			a, b := i*i*37-900, 1000-i*53
			fmt.Println(name, a, b, trial(a, b))
		}
	}
}
