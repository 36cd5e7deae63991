//! The least that gives a table: `cargo run --release --example minimal -- --log-summary`.

use flopsheet::{log_event, log_flops, log_stage};

fn main() {
    flopsheet::init();
    let x: Vec<f64> = log_stage!("Setup", (0..1_000_000).map(f64::from).collect());
    log_stage!("Solve");
    log_event!("VecNorm");
    log_flops(2 * x.len());
    println!("{}", x.iter().map(|x| x * x).sum::<f64>().sqrt());
}
