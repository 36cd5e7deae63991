//! Threads: `cargo run --release --example rayon -- --log-summary`.

use flopsheet::{context, log_event, log_flops, log_stage};
use rayon::prelude::*;

const SIZE: usize = 1000;

fn row_product(row: &[f64], x: &[f64]) -> f64 {
    log_flops(2 * row.len());
    row.iter().zip(x).map(|(a, x)| a * x).sum()
}

/// Called on the main thread, so the workers' flops reach `MatMult` by themselves.
fn multiply(matrix: &[f64], x: &[f64]) -> Vec<f64> {
    log_event!("MatMult");
    matrix.par_chunks(SIZE).map(|row| row_product(row, x)).collect()
}

/// Called on a worker, where the others can't know what is open. The context tells them.
fn multiply_in_pool(matrix: &[f64], x: &[f64]) -> Vec<f64> {
    log_event!("MatMultInPool");
    let multiplying = context();
    let product = |row| {
        let _entered = multiplying.enter();
        row_product(row, x)
    };
    matrix.par_chunks(SIZE).map(product).collect()
}

fn main() {
    flopsheet::init();
    let (matrix, x) = (vec![0.5; SIZE * SIZE], vec![2.0; SIZE]);
    let pool = rayon::ThreadPoolBuilder::new().build().expect("threads can be started");

    log_stage!("Solve");
    for _ in 0..100 {
        assert_eq!(multiply(&matrix, &x), [SIZE as f64; SIZE]);
    }
    for _ in 0..100 {
        assert_eq!(pool.install(|| multiply_in_pool(&matrix, &x)), [SIZE as f64; SIZE]);
    }
}
