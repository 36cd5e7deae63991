//! OpenMP: each thread works under what was open where its region or task was made, and is idle
//! while it waits for its team.
//!
//! Compilers turn directives into calls of the runtime, and once logging is on we lead those calls
//! through us. LLVM's runtime also has a tools interface, OMPT. But that admits one tool, which must
//! be there before the first region, and so even if logging stays off.
#![allow(unsafe_code)]

#[macro_use]
mod hook;
mod arguments;
mod gnu;
mod llvm;
mod locks;
mod places;
mod single;
mod team;

use std::ffi::CStr;

use crate::redirect::{Redirection, Symbols, loads};
use hook::Hook;
pub(crate) use team::end_teammates;

/// Follows the OpenMP code that is loaded, and all that will be.
pub(super) fn start() {
    extern "C" fn redirect() {
        static REDIRECTION: Redirection = Redirection::new();
        let choose = |library: &Symbols| {
            let hooked = |(name, slot)| Some((slot, (hook_for(name)?, library.binding(slot)?)));
            library.imports().filter_map(hooked).collect()
        };
        // SAFETY: each stand-in has its function's signature, and calls the one that the slot meant.
        unsafe { REDIRECTION.renew(choose, |(hook, binding)| hook.stand_in(binding)) };
    }
    if loads::are_heard() {
        loads::listen(redirect);
    }
    redirect();
}

fn hook_for(name: &CStr) -> Option<&'static Hook> {
    let hooks: &[&[Hook]] = match name.to_bytes() {
        [b'G', b'O', b'M', b'P', ..] => &[gnu::HOOKS],
        [b'_', b'_', b'k', b'm', ..] => &[llvm::HOOKS, &llvm::FORKS],
        [b'o', b'm', b'p', b'_', ..] => &[locks::HOOKS],
        _ => &[],
    };
    hooks.iter().copied().flatten().find(|hook| hook.name == name)
}
