//! The number and the lengths of the calls of one call path.

use super::cells::Solo;

/// [`Timer::elapsed`] is above this while a call is open, since the clock's readings exceed any length.
const LEAST_OPEN: u64 = 1 << 62;

#[repr(C)]
pub(super) struct Timer {
    pub count: Solo,
    /// Closed: all its ticks. Open: that less `start`, wrapped around. Being one word, it lets another
    /// thread read the time without ever missing the open call or counting it twice.
    elapsed: Solo,
    /// When it was last opened.
    pub start: Solo,
    shortest: Solo,
    longest: Solo,
    /// The sum of the calls' squared ticks, in two halves. Floating point would raise the program's
    /// exception flags.
    squares: Solo,
    squares_high: Solo,
}

impl Timer {
    pub const fn new() -> Self {
        Self {
            count: Solo::new(0),
            elapsed: Solo::new(0),
            start: Solo::new(0),
            shortest: Solo::new(u64::MAX),
            longest: Solo::new(0),
            squares: Solo::new(0),
            squares_high: Solo::new(0),
        }
    }

    pub fn clear(&self) {
        let Self { count, elapsed, start, shortest, longest, squares, squares_high } = self;
        [count, elapsed, start, longest, squares, squares_high]
            .into_iter()
            .for_each(|cell| cell.set(0));
        shortest.set(u64::MAX);
    }

    #[inline(always)]
    pub fn open(&self, now: u64) {
        self.start.set(now);
        self.elapsed.add(now.wrapping_neg());
    }

    /// Gives the ticks since it was opened. `None` if the clock stepped back, which counts as none.
    #[inline(always)]
    pub fn close(&self, now: u64) -> Option<u64> {
        let start = self.start.get();
        self.elapsed.add(now.max(start));
        now.checked_sub(start)
    }

    /// As [`close`](Self::close) and [`time_call`](Self::time_call), unless the clock stepped back or
    /// the squares need their upper half. Any more code and a guard's drop is no longer inlined.
    #[inline(always)]
    pub fn try_end_call(&self, now: u64) -> bool {
        let ticks = now.wrapping_sub(self.start.get());
        let squares =
            ticks.checked_mul(ticks).and_then(|square| square.checked_add(self.squares.get()));
        let Some(squares) = squares else { return false };
        self.squares.set(squares);
        self.elapsed.add(now);
        self.note_length(ticks);
        true
    }

    #[inline(always)]
    fn note_length(&self, ticks: u64) {
        if ticks < self.shortest.get() {
            self.shortest.set(ticks);
        }
        if ticks > self.longest.get() {
            self.longest.set(ticks);
        }
    }

    #[inline]
    pub fn time_call(&self, ticks: u64) {
        self.note_length(ticks);
        let sum = self.sum_of_squares().wrapping_add(u128::from(ticks) * u128::from(ticks));
        self.squares.set(sum as u64);
        self.squares_high.set((sum >> 64) as u64);
    }

    /// Of the calls that have ended, if any has.
    pub fn shortest_and_longest(&self) -> Option<(u64, u64)> {
        Some((self.shortest.get(), self.longest.get())).filter(|lengths| lengths.0 != u64::MAX)
    }

    #[inline(always)]
    pub fn sum_of_squares(&self) -> u128 {
        u128::from(self.squares_high.get()) << 64 | u128::from(self.squares.get())
    }

    /// Takes ticks that have just passed out of a root, which its own thread seldom writes.
    pub fn skip(&self, ticks: u64) {
        self.elapsed.add(ticks.wrapping_neg());
    }

    /// A word that stays the same for as long as one call is open.
    pub fn witness(&self) -> &Solo {
        &self.elapsed
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.elapsed.get() >= LEAST_OPEN
    }

    /// All its ticks up to `now`, and whether it is open.
    pub fn ticks(&self, now: u64) -> (u64, bool) {
        match self.elapsed.get() {
            closed @ ..LEAST_OPEN => (closed, false),
            open => {
                let now = now.max(self.start.get());
                ((open.wrapping_add(now) as i64).max(0) as u64, true)
            }
        }
    }
}
