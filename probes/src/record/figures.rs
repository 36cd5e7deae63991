//! All that a node has measured, directly on its own call path.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use super::amounts::{Measure, Sum};
use super::cells::{Solo, SoloFlag};
use super::clock;
use super::epoch::Epoch;
use super::timer::Timer;

/// Defines a group of cells that start at zero, so that none can be forgotten in clearing it.
macro_rules! group {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $cell:ty,)* }) => {
        $(#[$doc])*
        pub(super) struct $name {
            $($(#[$field_doc])* pub $field: $cell,)*
        }

        impl $name {
            const fn new() -> Self {
                Self { $($field: <$cell>::zero(),)* }
            }

            fn clear(&self) {
                $(self.$field.set(Default::default());)*
            }
        }
    };
}

group! {
    /// Calls of MPI.
    Mpi {
        ticks: Solo,
        messages: Solo,
        message_bytes: Solo,
        reductions: Solo,
        /// In the barriers of `--log-sync`, before the event's calls.
        sync_ticks: Solo,
    }
}

group! {
    /// Bytes, under `--log-memory`.
    Memory {
        allocated: Solo,
        freed: Solo,
        heap_peak: Solo,
        resident_growth: Solo,
    }
}

group! {
    /// What is known of the call that is open now.
    OpenCall {
        /// Recursive calls inside it that are open, and have no node of their own.
        repeats: Solo,
        /// Ticks that it spent under other nodes, before it was moved here.
        carried: Solo,
        timeline_start: Solo,
        heap_at_start: Solo,
        resident_at_start: Solo,
        /// When its track was opened, or else zero.
        tracked_since: Solo,
        /// Whether it is a stage that has taken over from another thread's.
        is_away: SoloFlag,
        /// Whether it was moved above calls that began after it.
        is_reordered: SoloFlag,
        /// Whether it is a stage, at whose beginning the meters were read.
        is_metered: SoloFlag,
    }
}

/// The inlined probes touch only the first two.
#[repr(C)]
pub(super) struct Figures {
    /// By [`Measure`].
    pub sums: [Sum; Measure::ALL.len()],
    pub timer: Timer,
    pub mpi: Mpi,
    pub memory: Memory,
    pub call: OpenCall,
    /// The heap's highest level during the open call. Other threads raise it too.
    pub heap_high: AtomicI64,
    /// All recursive calls so far that had no node of their own.
    pub repeated: Solo,
    /// For a share of work or a shortcut, the size of the team or pool.
    pub team: Solo,
    /// The ticks of its ended calls that are in a union.
    pub tracked: Solo,
    /// Ticks for which a helper with nothing open may have been at work here.
    pub guessed: Solo,
    /// On a pool's worker, where the last amount was logged. For a shortcut, how old it is.
    pub site: Solo,
}

impl Figures {
    /// Figures that take no work.
    pub const fn new() -> Self {
        Self {
            sums: [const { Sum::refusing() }; Measure::ALL.len()],
            timer: Timer::new(),
            mpi: Mpi::new(),
            memory: Memory::new(),
            call: OpenCall::new(),
            heap_high: AtomicI64::new(i64::MIN),
            repeated: Solo::zero(),
            team: Solo::zero(),
            tracked: Solo::zero(),
            guessed: Solo::zero(),
            site: Solo::zero(),
        }
    }

    pub fn clear(&self, takes_work: bool) {
        let Self {
            sums,
            timer,
            mpi,
            memory,
            call,
            heap_high,
            repeated,
            team,
            tracked,
            guessed,
            site,
        } = self;
        sums.iter().for_each(|sum| sum.clear(takes_work));
        timer.clear();
        mpi.clear();
        memory.clear();
        call.clear();
        heap_high.store(i64::MIN, Relaxed);
        [repeated, team, tracked, guessed, site].into_iter().for_each(|cell| cell.set(0));
    }

    /// Makes these the figures of a call that was open as `epoch` began, and counts from then.
    /// `heap_high` is the heap's highest level since.
    pub fn begin_at(&self, epoch: &Epoch, repeats: u64, heap_high: i64) {
        let (tracked_since, is_away) = (self.call.tracked_since.get(), self.call.is_away.get());
        self.clear(true);
        self.timer.count.set(1);
        self.timer.open(epoch.start);
        self.repeated.set(repeats);
        self.heap_high.store(heap_high, Relaxed);
        self.call.repeats.set(repeats);
        self.call.tracked_since.set(tracked_since);
        self.call.is_away.set(is_away);
        self.call.heap_at_start.set(epoch.heap_level as u64);
        self.call.resident_at_start.set(epoch.resident_bytes);
    }

    /// Recursive ones included.
    pub fn calls(&self) -> u64 {
        self.timer.count.get() + self.repeated.get()
    }

    /// The ticks of the open call up to `now`.
    pub fn open_ticks(&self, now: u64) -> u64 {
        self.call.carried.get() + clock::span(self.timer.start.get(), now)
    }

    /// Its peak, if the open call reached `high`.
    pub fn heap_peak_with(&self, high: i64) -> u64 {
        let rise = high.saturating_sub(self.call.heap_at_start.get() as i64);
        self.memory.heap_peak.get().max(rise.max(0) as u64)
    }

    /// Its growth, if the open call ended at `resident`.
    pub fn resident_growth_at(&self, resident: u64) -> i64 {
        let rise = resident.wrapping_sub(self.call.resident_at_start.get());
        self.memory.resident_growth.get().wrapping_add(rise) as i64
    }
}
