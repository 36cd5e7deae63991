//! Starting, resetting and stopping the recorder. No two of these may run at once.

use std::time::Duration;

use flopsheet_probes::record::clock::Source;
use flopsheet_probes::record::{self, Detail, runs};

use super::notices;
use super::platform::{PLATFORM, best_clock};

/// What is fixed for a run.
pub(crate) struct Setup {
    /// The program's own, if it has one.
    pub clock: Option<fn() -> Duration>,
    pub detail: Detail,
    /// Whether each MPI function has a row.
    pub mpi_calls: bool,
}

/// See [`runs::start`].
pub(crate) fn start(setup: Setup) {
    record::platform::set(&PLATFORM);
    crate::os::main_thread::note();
    runs::start(setup.clock.map_or_else(best_clock, Source::Custom), setup.detail, setup.mpi_calls);
}

/// See [`runs::reset`].
pub(crate) fn reset() {
    notices::clear();
    runs::reset();
}

/// See [`runs::stop`].
pub(crate) fn stop() {
    runs::stop();
    notices::clear();
}
