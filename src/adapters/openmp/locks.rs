//! The locks that a program takes itself. The standard names them, so all runtimes agree.

use std::ffi::c_void;

use super::team;

hooks! {
    c"omp_set_lock" c"omp_set_nest_lock" c"omp_set_lock_" c"omp_set_nest_lock_":
    (lock: *mut c_void) -> (), |real, _| team::waiting_for_turn(|| real(lock));
}
