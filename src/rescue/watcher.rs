//! The thread that saves snapshots, for a signal or by `--log-every`.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::io::{ErrorKind, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::thread;
use std::time::{Duration, Instant};

use super::{PANIC, exits, save_snapshot, signals};
use crate::record::lanes;
use crate::{os, session};

/// The longest that a handler holds the program, should saving be stuck on a lock or a disk.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A launcher kills all other ranks once one has died, so each waits this long for them to save.
const GRACE: Duration = Duration::from_millis(400);
/// The looks for new signal handlers start often, since programs set theirs early, and slow to this.
const LONGEST_NAP: Duration = Duration::from_millis(500);
const PATIENCE_MILLISECONDS: u32 = 100;

/// Our end of a socket to the watcher, or -1.
static BELL: AtomicI32 = AtomicI32::new(-1);
static WATCHING: AtomicBool = AtomicBool::new(false);
static ASKED: AtomicU32 = AtomicU32::new(0);
static UNBLOCKED: AtomicU32 = AtomicU32::new(0);
static ANSWERED: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static IS_WATCHER: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_watcher() -> bool {
    IS_WATCHER.get()
}

/// Says whether it started. A new thread allocates before it can be told to stay out of the
/// figures, so where allocations are counted this waits for it.
pub(super) fn start(counts_heap: bool) -> bool {
    let started = UnixStream::pair().and_then(|(ours, theirs)| {
        ours.set_nonblocking(true)?;
        let thread = thread::Builder::new().name("flopsheet".to_owned());
        os::without_signals(|| thread.spawn(move || lanes::unobserved(|| watch(theirs))))?;
        while counts_heap && !WATCHING.load(Acquire) {
            thread::yield_now();
        }
        BELL.store(ours.into_raw_fd(), Release);
        Ok(())
    });
    started
        .inspect_err(|error| {
            os::say(&format!("can't start a thread ({error}), so a signal will lose the profile"))
        })
        .is_ok()
}

/// The socket stays open, since a handler on another thread may be about to use its number.
pub(super) fn stop() {
    ring(BELL.swap(-1, Relaxed), 0);
}

fn ring(bell: c_int, request: u8) -> bool {
    // Unlike `write`, this fails if the program has closed the socket and reused its number for a file.
    // SAFETY: the buffer is one valid byte, and `send` is safe in a signal handler.
    bell >= 0 && unsafe { libc::send(bell, (&raw const request).cast(), 1, 0) } == 1
}

/// What follows a signal, once the snapshot is saved.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub(super) enum Sequel {
    /// A handler of the program's decides.
    Unknown = 0,
    /// The program dies, by the handler that asks or by `abort`.
    Death = 0x80,
    /// The program dies, by the watcher if the handler has given up waiting.
    DeathByWatcher = 0xc0,
}

/// Has a snapshot saved, and waits for that. Safe in a signal handler.
///
/// The thread that the signal stopped may hold the allocator's lock, which the watcher needs. So
/// for `DeathByWatcher` this soon gives up and says so, and that thread runs on until it is killed.
pub(super) fn save_for_signal(signal: c_int, sequel: Sequel) -> bool {
    if super::is_forked_child() || !ring(BELL.load(Acquire), signal as u8 | sequel as u8) {
        return true;
    }
    let ticket = ASKED.fetch_add(1, Relaxed);
    for waited in 0..LONGEST_WAIT.as_millis() as u32 {
        if ANSWERED.load(Acquire) > ticket {
            break;
        } else if sequel == Sequel::DeathByWatcher
            && waited > PATIENCE_MILLISECONDS
            && UNBLOCKED.load(Acquire) <= ticket
        {
            return false;
        }
        // SAFETY: with no descriptors this only sleeps, and `poll` is safe in a signal handler.
        unsafe { libc::poll(std::ptr::null_mut(), 0, 1) };
    }
    true
}

fn watch(mut bell: UnixStream) {
    IS_WATCHER.set(true);
    WATCHING.store(true, Release);
    let (mut nap, mut last_save, mut last_signal) =
        (Duration::from_millis(2), Instant::now(), None);
    let (mut is_dying, mut launcher) =
        (false, (session::launcher::get().ranks > 1).then(parent_id));
    loop {
        // The snapshot that names a fatal signal must stay the last.
        let every = session::with_state(|state| state.settings.every).filter(|_| !is_dying);
        let until_due = every.map_or(nap, |every| every.saturating_sub(last_save.elapsed()));
        if until_due.is_zero() {
            let started = Instant::now();
            save_snapshot("--log-every", false);
            // Where saving takes longer than the interval, the program still gets most of the core.
            last_save = if every.is_some_and(|every| started.elapsed() > every / 2) {
                Instant::now() + started.elapsed()
            } else {
                started
            };
        }
        let _ = bell.set_read_timeout(Some(nap.min(until_due).max(Duration::from_millis(1))));
        let mut request = [0];
        match bell.read(&mut request) {
            Ok(1) if request != [0] => {
                let (signal, sequel) = (c_int::from(request[0] & 0x3f), request[0] & 0xc0);
                is_dying |= sequel != Sequel::Unknown as u8;
                answer(signal, sequel != Sequel::Unknown as u8, &mut last_signal);
                if sequel == Sequel::DeathByWatcher as u8 {
                    signals::kill_process(signal);
                }
                ANSWERED.fetch_add(1, Release);
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                ) =>
            {
                signals::install();
                // A second SIGTERM ends Open MPI's launcher at once, and its ranks leave a second later.
                if launcher.take_if(|launcher| *launcher != parent_id()).is_some() && !is_dying {
                    save_snapshot("the launcher's death", false);
                }
                nap = LONGEST_NAP.min(nap + nap / 2);
            }
            _ => break,
        }
    }
    ANSWERED.store(u32::MAX, Release);
    std::mem::forget(bell); // A write to a closed socket would raise SIGPIPE.
}

fn answer(signal: c_int, is_fatal: bool, last_answer: &mut Option<Instant>) {
    let asked = Instant::now();
    // These wait if the stopped thread holds the allocator's lock or the loader's.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 16)));
    os::has_symbol(c"malloc");
    UNBLOCKED.fetch_add(1, Release);
    // One signal may pass through several of our handlers, between the program's own.
    let is_echo = last_answer.is_some_and(|last| asked - last < GRACE / 4);
    if is_echo && !is_fatal {
        return;
    }
    let is_panic =
        signal == libc::SIGABRT && cfg!(panic = "abort") && exits::standings_at_panic().is_some();
    let ranks = save_snapshot(if is_panic { PANIC } else { signals::name(signal) }, is_fatal);
    if ranks > 1 && signal != libc::SIGABRT && !is_echo {
        thread::sleep(GRACE.saturating_sub(asked.elapsed()));
    }
    *last_answer = Some(Instant::now());
}
