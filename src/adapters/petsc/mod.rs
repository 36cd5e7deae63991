//! PETSc's stages, events, flops and objects as ours, in a program that needs no change.
//!
//! PETSc's header calls a few function pointers at each event and object. We put ours there, in a
//! way that PETSc and the program can't tell from logging being off. The rest is heard by redirecting
//! calls of its public functions. Some systems link PETSc so that its calls of its own functions
//! can't be redirected, so the program's calls alone must be enough to attach.
#![allow(unsafe_code)]

mod callbacks;
mod events;
mod flops;
mod handlers;
mod hooks;
mod library;
mod names;
mod stages;

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) use hooks::watch;

use crate::os::{self, launcher};
use crate::record::{self, gate, lanes};
use crate::run;

type Object = *mut c_void;
/// `PetscErrorCode`. Ours is always zero, since any other would stop the program.
type Code = c_int;

/// PETSc's logging, which was rewritten in 3.20. All but `is_ready` need it to be ready.
trait Log: Sync + Send {
    /// Whether `PetscInitialize` has come far enough.
    fn is_ready(&self) -> bool;
    /// Whether the structures that we read are laid out as we think.
    fn is_as_expected(&self) -> bool;
    /// Makes PETSc call us, beside whatever it calls now, and says whether there was room.
    fn listen(&self) -> bool;
    /// The variable that points to its state, and the current stage's offset in that.
    fn current_stage(&self) -> (*mut *const u8, usize);
    fn stage_name(&self, stage: c_int) -> Option<&CStr>;
    /// The name, and the id of the class.
    fn event(&self, event: c_int) -> Option<(&CStr, c_int)>;
    fn class_name(&self, class: c_int) -> Option<&CStr>;
}

/// From `PetscInitialize`, or the start of logging if that is later, until `PetscFinalize`.
static IS_ATTACHED: AtomicBool = AtomicBool::new(false);

fn attached() -> Option<&'static dyn Log> {
    library::get().filter(|_| IS_ATTACHED.load(Relaxed)).map(|petsc| &*petsc.log)
}

/// The program may call `PetscLogFlops` inside an event of ours.
#[inline(always)]
pub(super) fn collect() {
    #[cold]
    #[inline(never)]
    fn while_attached() {
        flops::is_our_thread().then(flops::collect);
    }
    IS_ATTACHED.load(Relaxed).then(while_attached);
}

/// PETSc may have started already, or be attached since an earlier run.
pub(super) fn start() {
    watch();
    flops::discard();
    stages::pop_all();
    attach();
    describe();
    stages::follow(stages::Change::Unknown);
}

fn attach() {
    static IS_REFUSED: AtomicBool = AtomicBool::new(false);
    if IS_ATTACHED.load(Relaxed) || IS_REFUSED.load(Relaxed) {
        return;
    }
    lanes::unobserved(|| {
        let Some(petsc) = library::get().filter(|petsc| petsc.keep() && petsc.log.is_ready())
        else {
            return;
        };
        // SAFETY: PETSc has started, and the function has the signature that it asks for.
        if !petsc.log.is_as_expected() || unsafe { (petsc.register_finalize)(finalizing) } != 0 {
            IS_REFUSED.store(true, Relaxed);
            return explain("this build of PETSc keeps its log in a way that we don't know");
        }
        flops::attach(petsc);
        record::names::call_at_edges(collect);
        stages::attach(petsc.log.current_stage());
        IS_ATTACHED.store(true, Relaxed);
        listen();
        describe();
    });
}

fn describe() {
    if let Some(petsc) = library::get().filter(|_| attached().is_some() && gate::is_recording()) {
        lanes::unobserved(|| run::set_metadata("PETSc".into(), petsc.description.clone()));
    }
}

/// Called again whenever the program may have taken our place.
fn listen() {
    static HAS_SAID: AtomicBool = AtomicBool::new(false);
    if attached().is_some_and(|log| !log.listen()) && !HAS_SAID.swap(true, Relaxed) {
        say(
            "the program's own log handlers leave no room for ours, so PETSc's events are missing while they run",
        );
    }
}

/// PETSc may start again later, and then numbers its events anew.
extern "C" fn finalizing() -> Code {
    listen();
    flops::detach();
    stages::detach();
    events::unmute_all();
    names::forget();
    IS_ATTACHED.store(false, Relaxed);
    0
}

fn explain(cause: &str) {
    say(&format!("PETSc's events are not logged, since {cause}"));
}

fn say(line: &str) {
    if launcher::get().rank == 0 {
        os::say(line);
    }
}

/// # Safety
/// The pointer is null or a C string that outlives the result.
unsafe fn c_string<'a>(pointer: *const std::ffi::c_char) -> Option<&'a CStr> {
    // SAFETY: passed on to the caller.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}
