// Uses much of Rust's standard library. Never run.
use std::collections::HashMap;
use std::io::Write;

#[inline(never)]
fn tally(text: &str) -> HashMap<String, f64> {
    let mut sums = HashMap::new();
    for line in text.lines() {
        if let Some((name, price)) = line.split_once(' ') {
            *sums.entry(name.to_lowercase()).or_default() += price.parse().unwrap_or(0.0);
        }
    }
    sums
}

fn main() -> std::io::Result<()> {
    let path = std::env::args().nth(1).unwrap_or_default();
    let sums = tally(&std::fs::read_to_string(path)?);
    let mut link = std::net::TcpStream::connect("localhost:7")?;
    writeln!(link, "{sums:?}")?;
    std::process::Command::new("true").status()?;
    Ok(())
}
