//! Threads that Rust's runtime knows nothing of.
//!
//! Starting one of Rust's leaves a thread-local on the program's thread, which a leak checker may
//! find, and waits for a lock that Rust's handler of a stack overflow holds.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, mem, ptr};

/// The program's exit handlers may run on one, so it is of the usual size.
const STACK_BYTES: usize = 8 << 20;

pub(crate) struct BareThread(libc::pthread_t);

// SAFETY: it is only the thread's name.
unsafe impl Send for BareThread {}

impl BareThread {
    pub fn start<F: Fn() + Sync>(work: &'static F) -> io::Result<Self> {
        // SAFETY: the work lasts for good.
        unsafe { Self::start_unchecked(work) }
    }

    /// Runs `work` on a new thread and waits for it. Does nothing if none can be started.
    pub fn run<F: Fn() + Sync>(work: &F) {
        // SAFETY: the thread is joined.
        unsafe { Self::start_unchecked(work) }.into_iter().for_each(Self::join);
    }

    unsafe fn start_unchecked<F: Fn() + Sync>(work: &F) -> io::Result<Self> {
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
