//! The table of the MPI calls that we wrap: those of MPI 4.1 that move data or may wait for another
//! process. `MPI_Comm_free` is left out, since calls from its attributes' callbacks must count.
//!
//! A row gives the kind of call, its names without `MPI_`, its arguments, its peer (for the report
//! of a hang), and what it counts as.

mod counted;
mod uncounted;

use std::ffi::{c_int, c_void};
use std::ptr::null;

use mpi::ffi;

use super::collectives::*;
use super::effects::*;
use super::requests::{self, Persistent};
use super::sizes::{array, bytes, bytes_of_all, bytes_of_each};
use super::waits::{Statuses, Wait};
use crate::report::Purpose;

type In = *const c_void;
type Out = *mut c_void;
type Int = c_int;
type Ints = *const c_int;
type OutInt = *mut c_int;
type Aint = ffi::MPI_Aint;
type Type = ffi::MPI_Datatype;
type Comm = ffi::MPI_Comm;
type Info = ffi::MPI_Info;
type Op = ffi::MPI_Op;
type Win = ffi::MPI_Win;
type File = ffi::MPI_File;
type Offset = ffi::MPI_Offset;
type Message = *mut ffi::MPI_Message;
type Request = *mut ffi::MPI_Request;
type Status = *mut ffi::MPI_Status;
