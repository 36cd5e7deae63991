//! [rayon](https://docs.rs/rayon), with each task's work going to the events that were open where the
//! task was made. Needs feature `rayon`.
//!
//! Write `flopsheet::rayon` where you would write `rayon`. The pools are rayon's own, so code that
//! uses it directly runs on the same threads.
//!
//! ```
//! # flopsheet::Options::new().record().start().unwrap();
//! # use flopsheet::{Event, EventExt, Stage};
//! use flopsheet::rayon::{self, prelude::*};
//! use flopsheet::{log_event, log_flops};
//!
//! let kernel = |cells: u32| (0..cells).into_par_iter().for_each(|_| log_flops(10));
//! rayon::join(|| log_event!("Fluid", kernel(900)), || log_event!("Solid", kernel(100)));
//! assert_eq!(Event::named("Solid").figures(Stage::main()).unwrap().work.flops, 1000.0);
//! ```

mod in_context;
pub mod iter;
mod pool;
pub mod prelude;
mod tasks;

pub use ::rayon::*;
pub use in_context::InContext;
pub use pool::{ThreadPool, ThreadPoolBuilder};
pub use tasks::{
    Scope, ScopeFifo, broadcast, in_place_scope, in_place_scope_fifo, join, join_context, scope,
    scope_fifo, spawn, spawn_broadcast, spawn_fifo,
};

use crate::api::Open;
use crate::record::{Origin, Share, probe};

/// Where some tasks were made.
#[derive(Clone, Copy, Debug)]
struct Source {
    origin: Origin,
}

impl Source {
    #[inline]
    fn here() -> Self {
        Self { origin: probe::context() }
    }

    /// Runs `fork`, which makes tasks and waits for them.
    #[inline]
    fn forking<R>(fork: impl FnOnce(Self) -> R) -> R {
        let source = Self::here();
        let _waiting = Open::new(probe::fork());
        fork(source)
    }

    #[inline]
    fn enter(self) -> Option<Open> {
        // Only a worker knows its pool, and asking on another thread would start the global one.
        // Any other thread works beside at least one worker.
        let threads = || current_thread_index().map_or(2, |_| current_num_threads() as u32);
        (self.origin != Origin::NONE)
            .then(|| Open::new(probe::enter(self.origin, Share::Task(threads()))))
    }

    /// Runs a task on another thread, while this one waits. That is no parallel work yet.
    fn hand_over<R>(send: impl FnOnce(&(dyn Fn() -> Open + Sync)) -> R) -> R {
        let origin = probe::context();
        let _waiting = Open::new(probe::idle());
        send(&|| Open::new(probe::enter(origin, Share::Task(1))))
    }

    #[inline]
    fn run<R>(self, task: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        task()
    }
}
