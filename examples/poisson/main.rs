//! Preconditioned conjugate gradients on a 3-D Poisson problem.
//!
//! ```text
//! cargo run --release --example poisson -- --size 64 --log-summary
//! cargo build --release --features mpi --example poisson
//! mpirun -n 4 target/release/examples/poisson --log-summary
//! ```

mod matrix;
mod ranks;
mod solver;

use std::process::ExitCode;

use flopsheet::log_stage;

use matrix::Matrix;
use ranks::Ranks;

#[global_allocator]
static HEAP: flopsheet::Allocator = flopsheet::Allocator::new(std::alloc::System);

/// Past this, a rank's nonzeros might not fit the matrix's 32-bit indices.
const GREATEST_SIZE: usize = 800;

fn main() -> ExitCode {
    flopsheet::init();
    let ranks = Ranks::start();
    let outcome = grid_size(ranks.count()).and_then(|size| run(&ranks, size));
    if ranks.own() == 0 {
        match &outcome {
            Ok(result) => println!("{result}"),
            Err(fault) => eprintln!("poisson: {fault}"),
        }
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The points along each side. Each rank needs at least one plane.
fn grid_size(ranks: usize) -> Result<usize, String> {
    let arguments: Vec<_> = flopsheet::args().skip(1).collect();
    let size = match arguments.join("=").as_str() {
        "" => Some(64),
        given => given.strip_prefix("--size=").and_then(|size| size.parse().ok()),
    };
    let usage = format!(
        "usage: poisson [--size N] [--log-summary], with N from {ranks} to {GREATEST_SIZE}"
    );
    size.filter(|size| (ranks..=GREATEST_SIZE).contains(size)).ok_or(usage)
}

fn run(ranks: &Ranks, size: usize) -> Result<String, String> {
    flopsheet::set_problem_size(size.pow(3));

    // The right-hand side is made from a known solution, so that the answer can be checked.
    let (matrix, exact, b) = log_stage!("Assembly", {
        let matrix = Matrix::laplacian(ranks, size);
        let mut exact = matrix.vector_with_halo();
        let points = exact.iter_mut().zip(matrix.global_rows());
        points.for_each(|(value, row)| *value = 1.0 + (0.37 * row as f64).sin());
        let mut b = vec![0.0; matrix.rows()];
        matrix.multiply(ranks, &mut exact, &mut b);
        (matrix, exact, b)
    });

    let (x, iterations) = log_stage!("Solve", solver::conjugate_gradients(ranks, &matrix, &b));

    let squares = ranks.sum(x.iter().zip(&exact).map(|(x, exact)| (x - exact).powi(2)).sum());
    let error = (squares / size.pow(3) as f64).sqrt();
    let result = format!("{size}^3 unknowns, {iterations} iterations, error {error:.1e}");
    if error < 1e-5 { Ok(result) } else { Err(format!("wrong solution: {result}")) }
}
