// A program with methods, several results, and strings in code and in data.
package main

import "os"

type Cart struct {
	owner string
	items []string
}

var greetings = []string{"welcome to the shop", "grüß dich, Kunde"}

//go:noinline
func (cart *Cart) Add(item string, count int) int {
	for ; count > 0; count-- {
		cart.items = append(cart.items, item)
	}
	return len(cart.items)
}

//go:noinline
func split(text string, at int) (string, string) {
	return text[:at], text[at:]
}

func main() {
	cart := &Cart{owner: os.Getenv("SHOP_OWNER")}
	total := cart.Add("green tea", len(os.Args))
	left, right := split(greetings[total%2], total)
	os.Stdout.WriteString(right + " and then " + left)
	os.Remove("/tmp/shop-receipt.txt")
}
