//! Conjugate gradients with a Jacobi preconditioner, and the vector operations that it needs.

use flopsheet::{log_bytes, log_event, log_flops};

use crate::matrix::Matrix;
use crate::ranks::Ranks;

const TOLERANCE: f64 = 1e-9;
const MOST_ITERATIONS: usize = 10_000;

/// Gives this rank's part of the solution, and the number of iterations.
#[flopsheet::event("KSPSolve")]
pub fn conjugate_gradients(ranks: &Ranks, matrix: &Matrix, b: &[f64]) -> (Vec<f64>, usize) {
    let rows = matrix.rows();
    let inverse_diagonal: Vec<_> = matrix.diagonal().map(f64::recip).collect();
    let (mut x, mut residual, mut direction) =
        (vec![0.0; rows], b.to_vec(), matrix.vector_with_halo());
    let (mut preconditioned, mut product) = (vec![0.0; rows], vec![0.0; rows]);

    let goal = TOLERANCE * norm(ranks, b);
    let (mut iterations, mut last_rho) = (0, f64::INFINITY);
    while iterations < MOST_ITERATIONS {
        iterations += 1;
        precondition(&inverse_diagonal, &residual, &mut preconditioned);
        let rho = dot(ranks, &residual, &preconditioned);
        aypx(&mut direction[..rows], rho / last_rho, &preconditioned);
        last_rho = rho;
        matrix.multiply(ranks, &mut direction, &mut product);
        let step = rho / dot(ranks, &direction[..rows], &product);
        axpy(&mut x, step, &direction[..rows]);
        axpy(&mut residual, -step, &product);
        if norm(ranks, &residual) <= goal {
            break;
        }
    }
    (x, iterations)
}

/// Logs an operation that does `flops` and moves `words` for each of `length` entries.
fn log_streaming(length: usize, flops: usize, words: usize) {
    log_flops(flops * length);
    log_bytes(8 * words * length);
}

fn dot(ranks: &Ranks, x: &[f64], y: &[f64]) -> f64 {
    log_event!("VecDot");
    log_streaming(x.len(), 2, 2);
    ranks.sum(x.iter().zip(y).map(|(x, y)| x * y).sum())
}

fn norm(ranks: &Ranks, x: &[f64]) -> f64 {
    log_event!("VecNorm");
    log_streaming(x.len(), 2, 1);
    ranks.sum(x.iter().map(|x| x * x).sum()).sqrt()
}

/// `y = y + a x`
fn axpy(y: &mut [f64], a: f64, x: &[f64]) {
    log_event!("VecAXPY");
    log_streaming(y.len(), 2, 3);
    y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
}

/// `y = a y + x`
fn aypx(y: &mut [f64], a: f64, x: &[f64]) {
    log_event!("VecAYPX");
    log_streaming(y.len(), 2, 3);
    y.iter_mut().zip(x).for_each(|(y, x)| *y = a * *y + x);
}

fn precondition(inverse_diagonal: &[f64], x: &[f64], y: &mut [f64]) {
    log_event!("PCApply");
    log_streaming(y.len(), 1, 3);
    y.iter_mut().zip(x).zip(inverse_diagonal).for_each(|((y, x), scale)| *y = scale * x);
}
