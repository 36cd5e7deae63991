//! The groups of figures in a row. Times are in ticks.

use std::ops::{AddAssign, Deref, DerefMut};

/// Defines a group of figures that add up.
macro_rules! additive {
    ($(#[$doc:meta])* $name:ident { $($field:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $(pub $field: f64,)*
        }

        impl $name {
            pub const ZERO: Self = Self { $($field: 0.0,)* };
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

additive! {
    /// Time and what was done in it.
    Work { time, flops, bytes, messages, message_bytes, reductions, mpi_time }
}

additive! {
    /// How a row's threads were used. A tally fills these in as far as `uncertain_bytes`, and whoever
    /// joins the lanes the rest.
    Threads {
        busy, forked, guessed, led, led_threads, in_tasks, untracked, mixed, uncertain_flops, uncertain_bytes,
        summed_time, workers, size, uneven_loss, serial_loss, unseen
    }
}

/// A row's [`Threads`], which take no memory until they are changed. Most programs have none.
#[derive(Clone, Default)]
pub struct AnyThreads(Option<Box<Threads>>);

impl Deref for AnyThreads {
    type Target = Threads;

    fn deref(&self) -> &Threads {
        self.0.as_deref().unwrap_or(&Threads::ZERO)
    }
}

impl DerefMut for AnyThreads {
    fn deref_mut(&mut self) -> &mut Threads {
        self.0.get_or_insert_default()
    }
}

/// In bytes.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    pub allocated: f64,
    pub kept: f64,
    pub peak: f64,
    pub resident_growth: f64,
}

impl AddAssign for Memory {
    fn add_assign(&mut self, other: Self) {
        self.allocated += other.allocated;
        self.kept += other.kept;
        self.peak = self.peak.max(other.peak);
        self.resident_growth += other.resident_growth;
    }
}

/// The lengths of an event's outermost calls.
#[derive(Clone, Copy)]
pub struct CallTimes {
    pub calls: f64,
    pub shortest: f64,
    pub longest: f64,
    pub sum: f64,
    pub sum_of_squares: f64,
}

impl CallTimes {
    pub const NONE: Self =
        Self { calls: 0.0, shortest: f64::INFINITY, longest: 0.0, sum: 0.0, sum_of_squares: 0.0 };
}

impl AddAssign for CallTimes {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.shortest = self.shortest.min(other.shortest);
        self.longest = self.longest.max(other.longest);
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
    }
}
