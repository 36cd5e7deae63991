//! Threads that Rust's runtime knows nothing of.
//!
//! Starting one of Rust's leaves a thread-local on the program's thread, which a leak checker may
//! find, and waits for a lock that Rust's handler of a stack overflow holds.

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{io, mem, ptr};

/// The program's exit handlers may run on one, so it is of the usual size.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct BareThread(libc::pthread_t);

// SAFETY: it is only the thread's name.
unsafe impl Send for BareThread {}

impl BareThread {
    pub fn start<F: Fn() + Sync>(work: &'static F) -> io::Result<Self> {
        // SAFETY: the work lasts for good.
        unsafe { Self::start_unchecked(work, |_| {}) }
    }

    /// Runs `work` on a new thread and waits for it. Does nothing if none can be started.
    pub fn run<F: Fn() + Sync>(work: &F) {
        // SAFETY: the thread is joined.
        unsafe { Self::start_unchecked(work, |_| {}) }.into_iter().for_each(Self::join);
    }

    /// As [`run`](Self::run), for a probe. Where all cores are busy, the one that this thread is about
    /// to leave is free milliseconds before any other.
    fn run_on_this_core<F: Fn() + Sync>(work: &F) {
        unsafe extern "C" {
            fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
        }
        const CANCEL_DISABLE: c_int = 1;
        let bind = |_attributes: *mut libc::pthread_attr_t| {
            // SAFETY: the attributes are initialised, all zeros are an empty set, and the core is in range.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            unsafe {
                if let core @ 0..libc::CPU_SETSIZE = libc::sched_getcpu() {
                    let mut cores = mem::zeroed();
                    libc::CPU_SET(core as usize, &mut cores);
                    libc::pthread_attr_setaffinity_np(_attributes, size_of_val(&cores), &cores);
                }
            }
        };
        // SAFETY: the thread is joined. That is a point of cancellation, which a probe must not be.
        unsafe {
            let mut before = 0;
            pthread_setcancelstate(CANCEL_DISABLE, &raw mut before);
            Self::start_unchecked(work, bind).into_iter().for_each(Self::join);
            pthread_setcancelstate(before, &raw mut before);
        }
    }

    unsafe fn start_unchecked<F: Fn() + Sync>(
        work: &F,
        configure: impl FnOnce(*mut libc::pthread_attr_t),
    ) -> io::Result<Self> {
        extern "C" fn enter<F: Fn()>(work: *mut c_void) -> *mut c_void {
            // SAFETY: the name is a short C string, and the work outlives this thread.
            unsafe {
                #[cfg(target_os = "linux")]
                libc::pthread_setname_np(libc::pthread_self(), c"flopsheet".as_ptr());
                let _ = catch_unwind(AssertUnwindSafe(&*work.cast::<F>()));
            }
            ptr::null_mut()
        }
        // SAFETY: the attributes are initialised before they are used.
        unsafe {
            let (mut thread, mut attributes) = mem::zeroed();
            libc::pthread_attr_init(&raw mut attributes);
            libc::pthread_attr_setstacksize(&raw mut attributes, STACK_BYTES);
            configure(&raw mut attributes);
            let work = ptr::from_ref(work).cast_mut().cast();
            let code =
                libc::pthread_create(&raw mut thread, &raw const attributes, enter::<F>, work);
            libc::pthread_attr_destroy(&raw mut attributes);
            if code == 0 { Ok(Self(thread)) } else { Err(io::Error::from_raw_os_error(code)) }
        }
    }

    pub fn join(self) {
        // SAFETY: it has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// Runs `read`, which opens files in `/proc`, for a probe. A file that the program's own thread opened
/// would take a number that the program may count on.
pub(crate) fn with_own_descriptors<R: Send>(read: impl Fn() -> R + Sync) -> Option<R> {
    let result = Mutex::new(None);
    if cfg!(target_os = "linux") {
        BareThread::run_on_this_core(&|| {
            if let (true, Ok(mut result)) = (super::use_own_descriptors(), result.lock()) {
                *result = Some(read());
            }
        });
    }
    result.into_inner().ok()?
}
