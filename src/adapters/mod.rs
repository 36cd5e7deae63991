//! Taking in what other libraries know of the program. Only the copy that records attaches to them.

#[cfg(redirects)]
mod kokkos;
#[cfg(redirects)]
mod openmp;
#[cfg(redirects)]
mod petsc;
#[cfg(redirects)]
mod sockets;

use crate::record::names::Name;

/// Called where logging is sure to start later.
pub(crate) fn prepare() {
    #[cfg(redirects)]
    petsc::watch();
}

/// Searches the loaded libraries. That takes a while, so it comes just before a run's clock starts.
pub(crate) fn search() {
    prepare();
    #[cfg(redirects)]
    openmp::start();
    #[cfg(redirects)]
    kokkos::search();
    #[cfg(redirects)]
    sockets::watch();
}

/// Called once each run has begun.
pub(crate) fn start() {
    #[cfg(redirects)]
    petsc::start();
    #[cfg(redirects)]
    kokkos::start();
}

/// For an end with no begin on this thread. Says whether another thread of its team will see to it.
#[cold]
pub(crate) fn end_teammates(_is_wanted: impl Fn(&Name) -> bool) -> bool {
    cfg_select! {
        redirects => { openmp::end_teammates(_is_wanted) }
        _ => { false }
    }
}

/// Records what the libraries have counted and not yet told.
#[inline(always)]
pub(crate) fn collect() {
    #[cfg(redirects)]
    petsc::collect();
}
