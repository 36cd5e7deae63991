//! Waiting for a turn: at a lock, a `critical` or `ordered` block, or a dependence between iterations.
//!
//! Taking a free lock costs less than timing that, so turns that come in very quick succession are
//! not all timed. A long wait may hide among them. So a thread saves up time, and spends it on timing
//! them all from one pause to the next. If that finds a long wait, it goes on.

use std::cell::Cell;
use std::ffi::c_void;
use std::time::{Duration, Instant};

use super::team;

// The standard names a program's own locks, so all runtimes agree.
hooks! {
    c"omp_set_lock" c"omp_set_nest_lock" c"omp_set_lock_" c"omp_set_nest_lock_":
    (lock: *mut c_void) -> (), |real, _| waiting_for_turn(|| real(lock));
}

const BATCH: u32 = 16;
/// Timing a batch costs about 2% of this. One that takes longer has a pause in it.
const QUICK_BATCH: Duration = Duration::from_micros(2 * BATCH as u64);
/// A long wait pays for as much timing as it took itself.
const WORTH_OF_A_WAIT: u32 = 50;
const FIRST_SAVINGS: Duration = Duration::from_millis(50);
const MOST_SAVINGS: Duration = Duration::from_secs(2);

struct Turns {
    left_in_batch: Cell<u32>,
    batch_began: Cell<Option<Instant>>,
    has_paused: Cell<bool>,
    /// Whether quick batches are timed too.
    is_watching: Cell<bool>,
    savings: Cell<Duration>,
    quick_batches: Cell<u32>,
    /// The most quick batches that have lately come between two pauses.
    longest_spell: Cell<u32>,
}

thread_local! {
    static TURNS: Turns = const {
        Turns {
            left_in_batch: Cell::new(0),
            batch_began: Cell::new(None),
            has_paused: Cell::new(true),
            is_watching: Cell::new(true),
            savings: Cell::new(FIRST_SAVINGS),
            quick_batches: Cell::new(0),
            longest_spell: Cell::new(0),
        }
    };
}

impl Turns {
    fn save(&self, time: Duration) {
        self.savings.set(MOST_SAVINGS.min(self.savings.get() + time));
    }

    #[inline(never)]
    fn begin_batch(&self) {
        let now = Instant::now();
        self.left_in_batch.set(BATCH);
        let Some(took) = self.batch_began.replace(Some(now)).map(|began| now - began) else {
            return;
        };
        self.save(took);
        self.has_paused.set(took > QUICK_BATCH);
        if self.has_paused.get() {
            let before = self.longest_spell.get();
            let spell = self.quick_batches.take().max(before - before.div_ceil(16));
            self.longest_spell.set(spell);
            self.is_watching.update(|is| is || self.savings.get() > QUICK_BATCH * spell);
        } else {
            self.quick_batches.update(|batches| batches.saturating_add(1));
            if self.is_watching.get() {
                self.savings.update(|savings| savings.saturating_sub(QUICK_BATCH));
                self.is_watching.set(!self.savings.get().is_zero());
            }
        }
    }
}

/// The thread is idle meanwhile.
#[inline(always)]
pub fn waiting_for_turn(wait: impl FnOnce()) {
    TURNS.with(|turns| {
        if turns.left_in_batch.get() == 0 {
            turns.begin_batch();
        }
        turns.left_in_batch.update(|left| left - 1);
        if turns.has_paused.get() {
            team::waiting(wait);
        } else if turns.is_watching.get() {
            let began = Instant::now();
            team::waiting(wait);
            let waited = began.elapsed();
            if waited > QUICK_BATCH {
                turns.save(waited * WORTH_OF_A_WAIT);
            }
        } else {
            wait();
        }
    });
}
