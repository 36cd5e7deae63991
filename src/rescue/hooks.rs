//! The functions of the C library that the program reaches through us, once logging is on.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use libc::sighandler_t;

use super::threads::{self, Routine};
use super::{exits, signals};
use crate::os::{self, spare_stack};
use crate::redirect::{self, Redirection, Symbols, loads};
use crate::run::saving::Cause;

/// Defines `HOOKS`. Each row gives the names of functions, their signature, and the body that
/// stands in for them, in which `$real` is the one that was meant.
macro_rules! hooks {
    ($($($name:literal)+: $arguments:tt -> $result:ty, |$real:ident| $body:expr;)*) => {
        static HOOKS: &[Hook] = &[$($(hooks!(@one $name $arguments -> $result, |$real| $body)),+),*];
    };
    (@one $name:literal ($($argument:ident: $type:ty),*) -> $result:ty, |$real:ident| $body:expr) => {{
        type Signature = unsafe extern "C" fn($($type),*) -> $result;
        static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
        unsafe extern "C" fn stand_in($($argument: $type),*) -> $result {
            // SAFETY: `REAL` is set before any slot leads here, and the caller keeps its rules.
            unsafe {
                let $real = std::mem::transmute::<*mut c_void, Signature>(REAL.load(Relaxed));
                $body
            }
        }
        Hook { name: $name, real: &REAL, stand_in: || stand_in as Signature as *mut c_void }
    }};
}

struct Hook {
    name: &'static CStr,
    real: &'static AtomicPtr<c_void>,
    stand_in: fn() -> *mut c_void,
}

hooks! {
    c"sigaction" c"__sigaction":
    (signal: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int, |real| {
        let code = real(signal, new, old);
        if code == 0 {
            old.as_mut().into_iter().for_each(|old| signals::show_programs(signal, old));
            if !new.is_null() {
                os::keeping_errno(|| signals::cover(signal));
            }
        }
        code
    };

    c"signal" c"bsd_signal" c"ssignal" c"sysv_signal" c"__sysv_signal" c"sigset":
    (signal: c_int, handler: sighandler_t) -> sighandler_t, |real| {
        let old = real(signal, handler);
        os::keeping_errno(|| signals::cover(signal));
        signals::programs_handler(old)
    };

    c"sigaltstack":
    (new: *const libc::stack_t, old: *mut libc::stack_t) -> c_int, |real| {
        #[cfg(samples)]
        new.as_ref().into_iter().for_each(crate::sampling::notice_signal_stack);
        let code = real(new, old);
        old.as_mut().filter(|_| code == 0).into_iter().for_each(spare_stack::hide);
        code
    };

    c"pthread_create":
    (thread: *mut c_void, attributes: *const c_void, routine: Routine, argument: *mut c_void) -> c_int, |real| {
        threads::start(routine, argument, |routine, argument| real(thread, attributes, routine, argument))
    };

    c"thrd_create": (thread: *mut c_void, routine: Routine, argument: *mut c_void) -> c_int, |real| {
        threads::start(routine, argument, |routine, argument| real(thread, routine, argument))
    };

    c"dlclose": (library: *mut c_void) -> c_int, |real| cfg_select! {
        samples => { crate::sampling::around_unloading(|| real(library)) }
        _ => { real(library) }
    };

    c"abort": () -> !, |real| {
        signals::before_abort();
        real()
    };

    c"_exit" c"_Exit":
    (status: c_int) -> !, |real| {
        exits::exiting_at_once();
        real(status)
    };

    // Only in MPI. After a fatal error MPICH asks its launcher to kill every rank at once.
    c"write": (descriptor: c_int, data: *const u8, length: usize) -> isize, |real| {
        const REQUEST: &[u8] = b"cmd=abort";
        let has_room = length >= REQUEST.len() && !data.is_null();
        if has_room && std::slice::from_raw_parts(data, REQUEST.len()) == REQUEST {
            os::keeping_errno(|| exits::dying_of(Cause::MPI_ERROR));
        }
        real(descriptor, data, length)
    };

    c"longjmp" c"_longjmp" c"siglongjmp" c"__longjmp_chk":
    (place: *mut c_void, value: c_int) -> !, |real| {
        signals::leave_handler();
        #[cfg(wraps_mpi)]
        crate::record::mpi_call::abandon();
        real(place, value)
    };
}

/// Our own calls of `sigaction` are redirected with the rest. Safe in a signal handler.
///
/// # Safety
/// As for `sigaction`, and [`install`] has run.
#[inline(always)]
pub(super) unsafe fn real_sigaction(
    signal: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) {
    type Signature =
        unsafe extern "C" fn(c_int, *const libc::sigaction, *mut libc::sigaction) -> c_int;
    // SAFETY: passed on to the caller.
    unsafe {
        std::mem::transmute::<*mut c_void, Signature>(HOOKS[0].real.load(Relaxed))(signal, new, old)
    };
}

/// Covers the signals, unless a library that is loaded later could then find our handlers.
pub(super) fn install() {
    extern "C" fn redirect() {
        static REDIRECTION: Redirection = Redirection::new();
        let choose = |library: &Symbols| {
            let is_mpi =
                || [c"PMPI_Init", c"PMI_Init"].iter().any(|name| library.export(name).is_some());
            let hook = |name: &CStr| {
                HOOKS.iter().find(|hook| hook.name == name).filter(|_| name != c"write" || is_mpi())
            };
            library.imports().filter_map(|(name, slot)| Some((slot, hook(name)?))).collect()
        };
        let stand_in = |hook: &Hook| (!hook.real.load(Relaxed).is_null()).then(hook.stand_in);
        // SAFETY: each stand-in has its function's signature, and calls it.
        unsafe { REDIRECTION.renew(choose, stand_in) };
    }
    for hook in HOOKS.iter().filter(|hook| hook.real.load(Relaxed).is_null()) {
        hook.real.store(redirect::definition(hook.name).unwrap_or_default(), Relaxed);
    }
    if !HOOKS[0].real.load(Relaxed).is_null() && loads::are_heard() {
        loads::listen(redirect);
        redirect();
        spare_stack::enable();
        spare_stack::give();
        signals::cover_all();
    }
}
