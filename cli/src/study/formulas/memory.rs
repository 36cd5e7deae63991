//! What memory bandwidth allows: the roofline, and the balance of common kernels.

/// The flops of one element of STREAM's triad, w = y + αx.
pub const TRIAD_FLOPS: f64 = 2.0;
/// The bytes that STREAM counts for it.
pub const TRIAD_BYTES: f64 = 24.0;

/// β, in flops a byte.
pub fn balance(flops: f64, bytes: f64) -> f64 {
    flops / bytes
}

/// A machine's two limits.
///
/// ```
/// use flopsheet_cli::study::formulas::memory::Roofline;
/// let roofline = Roofline { peak: 100e9, bandwidth: 20e9 };
/// assert_eq!(roofline.best_rate(0.25), 5e9);
/// assert_eq!(roofline.best_rate(50.0), 100e9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Roofline {
    /// Flops a second.
    pub peak: f64,
    /// Bytes a second.
    pub bandwidth: f64,
}

impl Roofline {
    /// min(peak, β B): the most flops a second for a kernel of this balance.
    pub fn best_rate(&self, balance: f64) -> f64 {
        self.peak.min(balance * self.bandwidth)
    }

    /// peak / β: the bytes a second that such a kernel would need to reach the peak.
    pub fn bandwidth_for_peak(&self, balance: f64) -> f64 {
        self.peak / balance
    }

    /// The balance at which the two limits meet.
    pub fn ridge(&self) -> f64 {
        balance(self.peak, self.bandwidth)
    }

    /// The flops that fit in the time that one 8-byte word takes to arrive.
    pub fn flops_per_word(&self) -> f64 {
        8.0 * self.ridge()
    }

    /// The flops a second of the triad itself.
    pub fn triad_rate(&self) -> f64 {
        self.best_rate(balance(TRIAD_FLOPS, TRIAD_BYTES))
    }
}

/// The product of a matrix in compressed sparse rows with some vectors, with a perfect cache.
///
/// ```
/// use flopsheet_cli::study::formulas::memory::SparseProduct;
/// let five_point = SparseProduct {
///     rows: 1e6, nonzeros: 5e6, vectors: 1.0, value_bytes: 8.0, index_bytes: 4.0,
/// };
/// assert_eq!(five_point.bytes_per_flop(), 8.0);
/// assert_eq!(five_point.best_rate(16e9), 2e9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SparseProduct {
    /// m.
    pub rows: f64,
    /// nz.
    pub nonzeros: f64,
    /// V: how many vectors are multiplied in one pass over the matrix.
    pub vectors: f64,
    /// The width of a value.
    pub value_bytes: f64,
    /// The width of a column index or a row offset.
    pub index_bytes: f64,
}

impl SparseProduct {
    /// A multiply and an add for each nonzero and vector.
    pub fn flops(&self) -> f64 {
        2.0 * self.nonzeros * self.vectors
    }

    /// The matrix and its row offsets, each vector read once, and each result written once.
    pub fn bytes(&self) -> f64 {
        let per_row = 2.0 * self.value_bytes * self.vectors + self.index_bytes;
        per_row * self.rows + (self.value_bytes + self.index_bytes) * self.nonzeros
    }

    /// With 8-byte values and 4-byte indices, (8 + 2 / V) m / nz + 6 / V.
    pub fn bytes_per_flop(&self) -> f64 {
        self.bytes() / self.flops()
    }

    /// The most flops a second that `bandwidth`, in bytes a second, allows.
    pub fn best_rate(&self, bandwidth: f64) -> f64 {
        bandwidth / self.bytes_per_flop()
    }
}
