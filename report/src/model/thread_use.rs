//! How well a rank's threads were used, and what can't be known of their work.

use serde::{Deserialize, Serialize};

use super::{Metric, Row, Stat};

/// The threads of a stage, an event or the run. A rank on which one thread did it all has none of this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThreadUse<T> {
    /// The threads that could have worked. Zero if the next five figures are not known.
    pub threads: T,
    /// Seconds of wall time.
    pub time: T,
    /// Seconds at work, summed over the threads.
    pub busy_time: T,
    /// Seconds of wall time that even shares of its parallel work would save.
    pub uneven_loss: T,
    /// Those that all threads would save in the stretches that one thread ran alone.
    pub serial_loss: T,
    /// Seconds of wall time for which it is only inferred how many threads were at work.
    pub estimated_time: T,
    /// Flops that may be wrongly in the row, or wrongly missing from it.
    pub uncertain_flops: T,
    /// The same of its memory traffic.
    pub uncertain_bytes: T,
}

impl<T> ThreadUse<T> {
    /// Applies `f` to each pair of like figures.
    pub fn zip<U, V>(&self, other: &ThreadUse<U>, f: impl Fn(&T, &U) -> V) -> ThreadUse<V> {
        ThreadUse {
            threads: f(&self.threads, &other.threads),
            time: f(&self.time, &other.time),
            busy_time: f(&self.busy_time, &other.busy_time),
            uneven_loss: f(&self.uneven_loss, &other.uneven_loss),
            serial_loss: f(&self.serial_loss, &other.serial_loss),
            estimated_time: f(&self.estimated_time, &other.estimated_time),
            uncertain_flops: f(&self.uncertain_flops, &other.uncertain_flops),
            uncertain_bytes: f(&self.uncertain_bytes, &other.uncertain_bytes),
        }
    }

    pub(super) fn map<U>(&self, f: impl Fn(&T) -> U) -> ThreadUse<U> {
        self.zip(self, |figure, _| f(figure))
    }
}

impl<'a> Row<'a> {
    /// Whether it may lack work that other threads did for it, or have some that is not its own.
    /// It then has no rate.
    pub fn is_uncertain(self) -> bool {
        self.get(Metric::UncertainFlops).is_some()
    }

    pub(super) fn of_threads(self) -> Option<&'a ThreadUse<Stat>> {
        self.thread_use().filter(|used| used.threads.max > 0.0)
    }

    pub(super) fn uncertain_flops(self) -> Option<&'a Stat> {
        let used = self.thread_use()?;
        Some(&used.uncertain_flops).filter(|flops| flops.sum + used.uncertain_bytes.sum > 0.0)
    }

    /// Where some loops may be hidden from us, time with no helper in sight need not be serial.
    pub(super) fn serial_loss(self) -> Option<&'a Stat> {
        let used = self.of_threads()?;
        Some(&used.serial_loss).filter(|loss| loss.sum > 0.0 || used.estimated_time.sum == 0.0)
    }
}
