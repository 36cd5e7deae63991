//! Keeping Open MPI's messages over TCP out of the bytes of I/O.
//!
//! The kernel counts `readv` and `writev` on a socket as it does on a file. Other transports use
//! `sendmsg` and its like, which it doesn't count.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};

use crate::os::counts::{OWN_READS, OWN_WRITES, OwnBytes};
use crate::redirect::{Redirection, Symbols, loads};

/// The transport is a library of its own up to Open MPI 4, and then part of this other one.
const LIBRARIES: [&[u8]; 2] = [b"mca_btl_tcp.", b"libopen-pal."];

/// Redirects the objects that are loaded now, and each that is loaded later.
pub(super) fn watch() {
    crate::record::lanes::unobserved(|| {
        loads::listen(redirect);
        redirect();
    });
}

extern "C" fn redirect() {
    static REDIRECTION: Redirection = Redirection::new();
    let stand_in = |name: &CStr| match name.to_bytes() {
        b"readv" => Some(readv as *mut c_void),
        b"writev" => Some(writev as *mut c_void),
        _ => None,
    };
    let choose = |object: &Symbols| {
        let file = object.file.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if !LIBRARIES.iter().any(|start| file.starts_with(start)) {
            return Vec::new();
        }
        object.imports().filter_map(|(name, slot)| Some((slot, stand_in(name)?))).collect()
    };
    // SAFETY: each stand-in has its function's signature, and a copy that listens is kept.
    unsafe { REDIRECTION.renew(choose, Some) };
}

fn left_out(of: &OwnBytes, transfer: impl FnOnce() -> isize) -> isize {
    let mut moved = 0;
    let _ = of.count(|| {
        moved = transfer();
        Ok(moved.max(0) as usize)
    });
    moved
}

unsafe extern "C" fn readv(socket: c_int, parts: *const libc::iovec, count: c_int) -> isize {
    // SAFETY: the caller's arguments go on unchanged.
    left_out(&OWN_READS, || unsafe { libc::readv(socket, parts, count) })
}

unsafe extern "C" fn writev(socket: c_int, parts: *const libc::iovec, count: c_int) -> isize {
    // SAFETY: the caller's arguments go on unchanged.
    left_out(&OWN_WRITES, || unsafe { libc::writev(socket, parts, count) })
}
