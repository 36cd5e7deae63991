//! What only a program that was never linked with us needs, under `flopsheet run`.

use std::mem;

use flopsheet::__private::{RUN_VARIABLE, say};

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = explain_silence;

/// `MPI_Init` takes the variable away. A script leaves that to its child, so it says nothing.
extern "C" fn explain_silence() {
    let is_program = std::env::var(RUN_VARIABLE) == Ok(std::process::id().to_string());
    if is_program && !has_had_children() {
        say("the program never called MPI_Init in a shared MPI library, so no MPI call was logged");
    }
}

fn has_had_children() -> bool {
    // SAFETY: all zeros are a valid `rusage`, and the call only fills it.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage.ru_minflt > 0
    }
}
