//! The class of a wait for requests, which follows from theirs and from what has arrived.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use mpi::ffi::{self, MPI_Request, MPI_Status};

use super::effects::{InFlight, of_class};
use super::requests::class_of;
use super::sizes::array;
use crate::record::classes::Class;
use crate::record::mpi_call::Effect;
use crate::report::Purpose;

/// So many requests are told apart.
const FIRST_FEW: usize = u64::BITS as usize;

/// For a program that wants no statuses.
pub(super) type Statuses = MaybeUninit<[MPI_Status; FIRST_FEW]>;

/// What is known before a wait, which frees the requests.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    /// If each receive fills its buffer.
    class: Class,
    /// A bit for each large receive. Programs often post far more room than a message needs.
    roomy: u64,
    /// The messages beside those.
    others: InFlight,
}

impl Wait {
    /// For all these requests. It is one for a file or a collective if any of them is.
    ///
    /// # Safety
    /// There are that many requests, here and below.
    #[inline(always)]
    pub unsafe fn for_all(requests: *const MPI_Request, count: c_int) -> Self {
        let (mut messages, mut others) = (InFlight::default(), InFlight::default());
        let (mut roomy, mut no_message) = (0, None);
        // SAFETY: passed on to the caller.
        for (class, bit) in unsafe { classes(requests, count) } {
            if class.is(Purpose::Message) || class.is(Purpose::Local) {
                let message = InFlight::of(class);
                messages = messages.and(message);
                others = others.and(if bit == 0 { message } else { message.emptied() });
                roomy |= bit;
            } else if !no_message.is_some_and(Class::is_io) {
                no_message = Some(class);
            }
        }
        match no_message {
            None => Self { class: messages.class(), roomy, others },
            Some(class) => Self { class: waiting_for_other(class), roomy: 0, others },
        }
    }

    /// For any of them. Until it returns, that is taken to be the largest of the first few.
    #[inline]
    pub unsafe fn for_any(requests: *const MPI_Request, count: c_int) -> Self {
        let mut roomy = 0;
        // SAFETY: passed on to the caller.
        let classes = unsafe { classes(requests, count.min(FIRST_FEW as c_int)) };
        let largest = classes
            .inspect(|(_, bit)| roomy |= bit)
            .map(|(class, _)| class)
            .max_by_key(|class| (class.is_io(), class.bytes()));
        let class = match largest.filter(|class| !class.is(Purpose::Local)) {
            Some(class) if class.is(Purpose::Message) => class,
            other => other.map_or(Class::of(Purpose::Message), waiting_for_other),
        };
        Self { class, roomy, others: InFlight::of(class).emptied() }
    }

    /// The statuses to pass on, of which the call may fill `count`.
    #[inline(always)]
    pub fn statuses(
        &mut self,
        given: *mut MPI_Status,
        count: c_int,
        own: &mut Statuses,
    ) -> *mut MPI_Status {
        // SAFETY: constants of rsmpi's C shim.
        let are_ignored =
            || unsafe { [ffi::RSMPI_STATUS_IGNORE, ffi::RSMPI_STATUSES_IGNORE] }.contains(&given);
        if self.roomy == 0 || !are_ignored() {
            given
        } else if count as usize <= FIRST_FEW {
            own.as_mut_ptr().cast()
        } else {
            self.roomy = 0;
            given
        }
    }

    /// `completed` gives the positions of the requests that have statuses, or `None` if all have.
    ///
    /// # Safety
    /// The call has succeeded, with the [`statuses`](Self::statuses).
    #[inline(always)]
    pub unsafe fn effect<'a>(
        self,
        statuses: *const MPI_Status,
        completed: impl FnOnce() -> Option<&'a [c_int]>,
    ) -> Effect {
        of_class(if self.roomy == 0 {
            self.class
        } else {
            // SAFETY: passed on to the caller.
            unsafe { self.arrived(statuses, completed()) }
        })
    }

    #[inline(never)]
    unsafe fn arrived(self, statuses: *const MPI_Status, completed: Option<&[c_int]>) -> Class {
        // Past the first few, requests are taken to be like those, if those are all alike.
        let is_roomy = |at: usize| {
            if at < FIRST_FEW { self.roomy >> at & 1 == 1 } else { self.roomy == u64::MAX }
        };
        // SAFETY: the call has filled the status of each request that it completed.
        let add =
            |sum: InFlight, at: usize| sum.and(unsafe { self.others.arrived(statuses.add(at)) });
        match completed {
            None => (0..FIRST_FEW).filter(|&at| is_roomy(at)).fold(self.others, add).class(),
            Some(completed) if completed.iter().all(|&at| at >= 0 && is_roomy(at as usize)) => {
                (0..completed.len()).fold(self.others, add).class()
            }
            Some(_) => self.class,
        }
    }
}

/// The classes of the requests that are known, each with its bit if it is a large receive.
#[inline(always)]
unsafe fn classes<'a>(
    requests: *const MPI_Request,
    count: c_int,
) -> impl Iterator<Item = (Class, u64)> + 'a {
    // SAFETY: passed on to the caller.
    let requests = unsafe { array(requests, count.max(0) as u32) };
    requests.iter().enumerate().filter_map(|(at, &request)| {
        let (class, only_receives) = class_of(request)?;
        let is_roomy =
            class.bytes() > 0 && only_receives && class.is(Purpose::Message) && at < FIRST_FEW;
        Some((class, if is_roomy { 1 << at } else { 0 }))
    })
}

/// How much of a collective is left for its wait depends on what the program did meanwhile.
#[inline]
fn waiting_for_other(class: Class) -> Class {
    if class.is_io() { Class::of(Purpose::File) } else { class.with_place(class.bytes() > 1024) }
}
