//! Our signal handlers. Each has a snapshot saved, and then does what would have happened anyway.
//!
//! A handler that the program installs later replaces ours, so the watcher puts a new one of ours
//! on top of it. Theirs may in turn call or restore the one of ours beneath. So each layer is a
//! function of its own that knows only what lies directly beneath it, and no chain can loop.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::{mem, ptr};

use libc::{SA_ONSTACK, SA_RESTART, SA_SIGINFO, SIG_DFL, SIG_IGN, sighandler_t, siginfo_t};
use parking_lot::Mutex;

use super::watcher::{self, Sequel};

const SIGNALS: [(c_int, &str); 4] = [
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGINT, "SIGINT"),
    (libc::SIGXCPU, "SIGXCPU"),
    (libc::SIGABRT, "SIGABRT"),
];

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
const DEPTH: usize = 6;
static LAYERS: [Handler; DEPTH] =
    [handle::<0>, handle::<1>, handle::<2>, handle::<3>, handle::<4>, handle::<5>];

/// What one layer of ours covers.
struct Beneath {
    handler: AtomicUsize,
    takes_info: AtomicBool,
}

/// No disposition has this value.
const UNUSED: sighandler_t = libc::SIG_ERR;

static BENEATH: [[Beneath; DEPTH]; SIGNALS.len()] = [const {
    [const { Beneath { handler: AtomicUsize::new(UNUSED), takes_info: AtomicBool::new(false) } }; _]
}; _];
static INSTALLING: Mutex<()> = Mutex::new(());

/// The process that one of our handlers is about to end.
static DYING: AtomicU32 = AtomicU32::new(0);

/// Called at exit. The other threads run on while a handler waits for the snapshot, but the
/// program must still end by the signal.
pub(super) fn wait_if_dying() {
    if DYING.load(Relaxed) == std::process::id() {
        std::thread::sleep(2 * watcher::LONGEST_WAIT);
    }
}

pub(super) fn name(signal: c_int) -> &'static str {
    SIGNALS.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1)
}

/// Sets the disposition if `new` is given, and gives the one before. Safe in a signal handler.
fn swap(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: all zeros are a valid `sigaction`, and both pointers are valid or null.
    unsafe {
        let mut old = mem::zeroed();
        libc::sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &raw mut old);
        old
    }
}

fn layer_of(handler: sighandler_t) -> Option<usize> {
    LAYERS.iter().position(|&layer| layer as sighandler_t == handler)
}

/// Covers each signal that is neither ignored nor ours already.
pub(super) fn install() {
    let Some(_installing) = INSTALLING.try_lock() else { return };
    for ((signal, _), layers) in SIGNALS.into_iter().zip(&BENEATH) {
        let theirs = swap(signal, None);
        let handler = theirs.sa_sigaction;
        let fits = |layer: &Beneath| [handler, UNUSED].contains(&layer.handler.load(Relaxed));
        let Some(layer) = layers
            .iter()
            .position(fits)
            .filter(|_| handler != SIG_IGN && layer_of(handler).is_none())
        else {
            continue;
        };
        layers[layer].takes_info.store(theirs.sa_flags & SA_SIGINFO != 0, Relaxed);
        layers[layer].handler.store(handler, Release);
        // Their flags and mask are kept, so that interrupted calls behave as they would have.
        let flags = if handler == SIG_DFL { SA_RESTART | SA_ONSTACK } else { theirs.sa_flags };
        let ours = libc::sigaction {
            sa_sigaction: LAYERS[layer] as sighandler_t,
            sa_flags: flags | SA_SIGINFO,
            ..theirs
        };
        let replaced = swap(signal, Some(&ours));
        if replaced.sa_sigaction != handler {
            swap(signal, Some(&replaced)); // The program set another in between. Try next time.
        }
    }
}

/// Open MPI prints a backtrace on SIGABRT, but only if it finds that signal free as it starts.
#[cfg(wraps_mpi)]
pub(crate) fn leaving_abort_free<R>(start_mpi: impl FnOnce() -> R) -> R {
    let installing = INSTALLING.lock();
    let current = swap(libc::SIGABRT, None);
    let layer = layer_of(current.sa_sigaction);
    if layer.is_some_and(|layer| beneath(libc::SIGABRT, layer).handler.load(Relaxed) == SIG_DFL) {
        swap(libc::SIGABRT, Some(&libc::sigaction { sa_sigaction: SIG_DFL, ..current }));
    }
    let result = start_mpi();
    drop(installing);
    if layer.is_some() {
        install();
    }
    result
}

fn beneath(signal: c_int, layer: usize) -> &'static Beneath {
    &BENEATH[SIGNALS.iter().position(|known| known.0 == signal).unwrap_or(0)][layer]
}

/// Ends the process as `signal` would have, from a thread that holds it back.
pub(super) fn kill_process(signal: c_int) {
    mem::forget(INSTALLING.try_lock()); // No handler of ours may come back.
    // SAFETY: neither call touches memory.
    unsafe {
        libc::signal(signal, SIG_DFL);
        libc::kill(libc::getpid(), signal);
    }
}

#[inline(never)]
fn is_on_top(signal: c_int, layer: usize) -> bool {
    let mut current = mem::MaybeUninit::<libc::sigaction>::uninit();
    // SAFETY: `sigaction` fills the structure if it succeeds, and is safe in a signal handler.
    unsafe {
        libc::sigaction(signal, ptr::null(), current.as_mut_ptr()) == 0
            && (*current.as_ptr()).sa_sigaction == LAYERS[layer] as sighandler_t
    }
}

/// After a stack overflow this runs on what is left of Rust's small spare stack, so it keeps no
/// `sigaction` structure of its own.
extern "C" fn handle<const LAYER: usize>(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut c_void,
) {
    let beneath = beneath(signal, LAYER);
    let handler = beneath.handler.load(Acquire);
    // Called from a handler of the program's, we must not end a program that means to go on.
    let dies_here = handler == SIG_DFL && is_on_top(signal, LAYER);
    let is_first = dies_here && DYING.swap(std::process::id(), Relaxed) != std::process::id();
    let sequel = match signal {
        libc::SIGABRT => Sequel::Death,
        _ if is_first => Sequel::DeathByWatcher,
        _ if dies_here => Sequel::Death,
        _ => Sequel::Unknown,
    };
    if !keeping_errno(|| watcher::save_for_signal(signal, sequel)) {
        return;
    }

    if dies_here {
        // SAFETY: both calls are safe in a handler. The signal is blocked until we return.
        unsafe {
            libc::signal(signal, SIG_DFL);
            libc::raise(signal);
        }
    } else if handler != SIG_DFL && handler != UNUSED {
        // SAFETY: `sigaction` gave us this address, and its flags said which signature it has.
        unsafe {
            if beneath.takes_info.load(Relaxed) {
                mem::transmute::<sighandler_t, Handler>(handler)(signal, info, context);
            } else {
                mem::transmute::<sighandler_t, extern "C" fn(c_int)>(handler)(signal);
            }
        }
    }
}

fn keeping_errno<R>(f: impl FnOnce() -> R) -> R {
    #[cfg(target_os = "linux")]
    use libc::__errno_location as errno;
    #[cfg(not(target_os = "linux"))]
    use libc::__error as errno;
    // SAFETY: this is the address of the calling thread's own `errno`.
    unsafe {
        let before = *errno();
        let result = f();
        *errno() = before;
        result
    }
}
