// Functions and strings, some of them too large for the short forms of the tables.
function addToCart(item, count) {
  return item + " was added to the cart " + count;
}

function greet() {
  return ["grüß dich, 世界", () => "welcome to the shop"];
}

globalThis.shop = { addToCart, greet };
