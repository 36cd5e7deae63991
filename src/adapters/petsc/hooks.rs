//! The functions of PETSc that the program, and PETSc itself, reach through us.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::stages::{self, Change};
use super::{attach, c_string, callbacks, collect, events, library, listen};
use crate::record::{gate, lanes};
use crate::redirect::{Redirection, Symbols, loads};

/// All these functions take at most six integers or pointers, which travel in registers.
type Signature = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> usize;

struct Hook {
    name: &'static CStr,
    real: &'static AtomicPtr<c_void>,
    stand_in: fn() -> *mut c_void,
}

/// Defines `HOOKS`. Each row gives the names of functions, and the body that stands in for them, in
/// which `$real()` makes the call that was meant.
macro_rules! hooks {
    ($($($name:literal)+: |$arguments:pat_param, $real:ident| $body:expr;)*) => {
        static HOOKS: &[Hook] = &[$($({
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            unsafe extern "C-unwind" fn stand_in(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize {
                // SAFETY: `REAL` is set before any slot leads here, and the caller keeps its rules.
                unsafe {
                    let $real = || std::mem::transmute::<*mut c_void, Signature>(REAL.load(Relaxed))(a, b, c, d, e, f);
                    let $arguments = [a, b, c, d, e, f];
                    $body
                }
            }
            Hook { name: $name, real: &REAL, stand_in: || stand_in as Signature as *mut c_void }
        }),+),*];
    };
}

hooks! {
    c"PetscInitialize" c"PetscInitializeNoArguments" c"PetscInitializeNoPointers"
    c"petscinitializef_" c"__petscsys_MOD_petscinitializenoarguments"
    c"__petscsys_MOD_petscinitializenohelp" c"__petscsys_MOD_petscinitializewithhelp":
    |_, real| then(real(), attach);

    // `PetscInitialize` pushes the main stage as soon as its log is ready.
    c"PetscLogStagePush" c"petsclogstagepush_": |_, real| then(real(), || {
        attach();
        stages::follow(Change::Push);
    });
    c"PetscLogStagePop" c"petsclogstagepop_": |_, real| then(real(), || stages::follow(Change::Unknown));
    c"PetscLogStageSetActive" c"petsclogstagesetactive_": |_, real| then(real(), stages::follow_switch);
    // A `PetscBool` has one byte in later releases.
    c"PetscLogStageSetVisible":
    |[stage, flag, ..], real| then(real(), || stages::set_visible(stage as c_int, flag as u8 != 0));

    c"PetscLogSet" c"PetscLogHandlerStart" c"PetscLogHandlerStop"
    c"PetscLogDefaultBegin" c"PetscLogAllBegin" c"PetscLogNestedBegin" c"PetscLogTraceBegin"
    c"petsclogdefaultbegin_" c"petsclogallbegin_" c"petsclognestedbegin_":
    |_, real| then(real(), listen);

    c"PetscLogEventDeactivatePush": |[event, ..], real| then(real(), || events::mute(event as c_int));
    c"PetscLogEventDeactivatePop": |[event, ..], real| then(real(), || events::unmute(event as c_int));
    c"PetscLogEventsPause" c"petsclogeventspause_": |_, real| then(real(), events::pause);
    c"PetscLogEventsResume" c"petsclogeventsresume_": |_, real| then(real(), events::resume);

    // Printing PETSc's table takes thousands of reductions, which are not the program's.
    c"PetscLogView": |_, real| {
        collect();
        gate::pause();
        then(real(), gate::resume)
    };

    // A program may ask this before it starts PETSc's own log.
    c"PetscLogIsActive": |[flag, ..], real| then(real(), || {
        if callbacks::are_ours_alone() {
            *ptr::with_exposed_provenance_mut::<c_int>(flag) = 0;
        }
    });
    // 3.18 calls these while anyone logs, and fails at an end whose begin it has not seen.
    c"PetscLogPushCurrentEvent_Internal" c"PetscLogPopCurrentEvent_Internal":
    |_, real| if callbacks::are_ours_alone() { 0 } else { real() };
}

/// Defines `ERROR`. `PetscError` takes the arguments of a message too, so its stand-in passes on all
/// registers and more of the stack than any message needs.
macro_rules! error_hook {
    ($($word:ident)*, $($real:ident)*) => {
        static ERROR: Hook = {
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            type Signature = unsafe extern "C-unwind" fn(usize, usize, *const c_char, ...) -> c_int;
            unsafe extern "C-unwind" fn stand_in(
                comm: usize, line: usize, function: *const c_char, $($word: usize,)* $($real: f64),*
            ) -> c_int {
                // SAFETY: as for the other hooks. The third argument is null or a function's name.
                unsafe {
                    let real = std::mem::transmute::<*mut c_void, Signature>(REAL.load(Relaxed));
                    let code = real(comm, line, function, $($word,)* $($real),*);
                    // Only if it returns, so that a fatal error shows where it was.
                    c_string(function).map(events::leave_by_error);
                    code
                }
            }
            Hook { name: c"PetscError", real: &REAL, stand_in: || stand_in as *mut c_void }
        };
    };
}
error_hook!(a b c d e f g h i j k l m n o p q r s t, x0 x1 x2 x3 x4 x5 x6 x7);

#[inline(always)]
fn then(code: usize, action: impl FnOnce()) -> usize {
    action();
    code
}

/// Redirects the objects that are loaded now, and each that is loaded later.
pub(crate) fn watch() {
    lanes::unobserved(|| {
        loads::are_heard();
        loads::listen(redirect);
        redirect();
    });
}

extern "C" fn redirect() {
    static REDIRECTION: Redirection = Redirection::new();
    let choose = |object: &Symbols| {
        library::consider(object);
        let hook = |name: &CStr| HOOKS.iter().chain([&ERROR]).find(|hook| hook.name == name);
        let slots = object
            .slots(object.export(c"PetscInitialize").is_some())
            .filter(|(name, _)| library::is_petscs(name));
        slots.filter_map(|(name, slot)| Some((slot, hook(name)?))).collect()
    };
    let stand_in = |hook: &Hook| {
        hook.real.store(library::only_one()?.exports.address(hook.name)?, Relaxed);
        Some((hook.stand_in)())
    };
    // SAFETY: each stand-in passes its registers on to its function, and a copy that listens is kept.
    unsafe { REDIRECTION.renew(choose, stand_in) };
    // It says why, if no slot has led it to.
    library::only_one();
}
