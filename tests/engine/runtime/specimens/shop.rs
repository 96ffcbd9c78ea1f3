// A program with traits, generics, closures, and strings that have no terminator.
use std::fmt::Debug;

pub struct Cart<T> {
    items: Vec<T>,
}

pub trait Weighed {
    fn weight(&self) -> usize;
}

impl<T: Debug> Weighed for Cart<T> {
    #[inline(never)]
    fn weight(&self) -> usize {
        self.items.iter().map(|item| format!("{:?}", item).len()).sum()
    }
}

#[inline(never)]
fn announce<const TIMES: usize>(text: &str, report: &dyn Fn(&str) -> usize) -> usize {
    (0..TIMES).map(|_| report(text)).sum()
}

static GREETINGS: [&str; 2] = ["welcome to the shop", "grüß dich, Kunde"];

fn main() {
    let cart = Cart { items: vec![(1u8, [2i32; 3])] };
    let report = |text: &str| text.chars().count() + cart.weight();
    let index = announce::<3>("green tea is ready", &report);
    let owner = std::env::var("SHOP_OWNER").unwrap_or_default();
    std::process::exit(announce::<2>(GREETINGS[index + owner.len()], &report) as i32);
}
