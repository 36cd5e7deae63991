//! The seven-point Laplacian in compressed sparse rows. Each rank has a slab of planes.

use std::ops::Range;

use flopsheet::{log_bytes, log_event, log_flops};

use crate::ranks::Ranks;

/// Its columns are this rank's rows, then the plane below, then the plane above.
pub struct Matrix {
    row_starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
    global_rows: Range<usize>,
    plane: usize,
}

impl Matrix {
    #[flopsheet::event("MatAssembly")]
    pub fn laplacian(ranks: &Ranks, size: usize) -> Self {
        let plane = size * size;
        let [first, end] =
            [ranks.own(), ranks.own() + 1].map(|rank| rank * size / ranks.count() * plane);
        let rows = end - first;
        let column = |point: usize| match point {
            _ if point < first => rows + point % plane,
            _ if point >= end => rows + plane + point % plane,
            _ => point - first,
        };

        let (mut row_starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for point in first..end {
            let mut push = |point, value| {
                columns.push(column(point) as u32);
                values.push(value);
            };
            push(point, 6.0);
            for stride in [1, size, plane] {
                let position = point / stride % size;
                if position > 0 {
                    push(point - stride, -1.0);
                }
                if position + 1 < size {
                    push(point + stride, -1.0);
                }
            }
            row_starts.push(columns.len() as u32);
        }
        Self { row_starts, columns, values, global_rows: first..end, plane }
    }

    pub fn rows(&self) -> usize {
        self.global_rows.len()
    }

    pub fn global_rows(&self) -> Range<usize> {
        self.global_rows.clone()
    }

    /// Zeros, with room for the neighbours' planes.
    pub fn vector_with_halo(&self) -> Vec<f64> {
        vec![0.0; self.rows() + 2 * self.plane]
    }

    /// Each row's first entry is its diagonal.
    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.row_starts[..self.rows()].iter().map(|&start| self.values[start as usize])
    }

    /// `y = A x`. It fills the halo of `x` first.
    pub fn multiply(&self, ranks: &Ranks, x: &mut [f64], y: &mut [f64]) {
        log_event!("MatMult");
        let (own, halo) = x.split_at_mut(self.rows());
        log_event!("VecScatter", ranks.exchange_planes(own, halo));

        for (y, row) in y.iter_mut().zip(self.row_starts.windows(2)) {
            let entries = row[0] as usize..row[1] as usize;
            let products = self.values[entries.clone()].iter().zip(&self.columns[entries]);
            *y = products.map(|(value, &column)| value * x[column as usize]).sum();
        }
        log_flops(2 * self.values.len() - self.rows());
        log_bytes(12 * self.values.len() + 20 * self.rows());
    }
}
