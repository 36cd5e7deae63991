//! Which other ranks this one may talk to.
//!
//! A collective of ours on a communicator of the program's would match the program's own on any rank
//! that lacks this library or its options. So none comes before a roll call.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mpi::ffi::{self, MPI_Comm};
use parking_lot::Mutex;

use super::channel::Channel;
use super::communicators::{Members, find_host_mates, shape, world};
use super::roll_call::{Listing, Occasion, Time};

enum Company {
    Alone,
    /// Waiting for a time at which all ranks call us, with the groups that have already done so.
    Listed(Listing, Vec<String>),
    /// A communicator of all ranks, until the last reduction.
    Joined(Channel),
}

static COMPANY: Mutex<Company> = Mutex::new(Company::Alone);
/// Whether this run's roll call has failed.
pub(crate) static ARE_RANKS_ABSENT: AtomicBool = AtomicBool::new(false);

/// Called once in a run, while MPI runs.
pub(crate) fn seek(occasion: Occasion, all: Channel, outputs: PathBuf) {
    let listing = Listing::new(occasion, all, outputs);
    *COMPANY.lock() = listing.map_or_else(give_up, |listing| Company::Listed(listing, Vec::new()));
}

/// Our communicator of all ranks, if they all log. Collective.
pub(crate) fn all_ranks() -> Option<Channel> {
    let mut company = COMPANY.lock();
    if let Company::Listed(listing, _) = &*company {
        // SAFETY: MPI is running, and all ranks are here before the communicator is made.
        let joined = unsafe {
            let have_come = listing.all_come(Channel::on(world()), &Members::World, "all");
            have_come.then(|| join(listing.time()))
        };
        *company = joined.map_or_else(give_up, Company::Joined);
    }
    match *company {
        Company::Joined(channel) => Some(channel),
        _ => None,
    }
}

/// # Safety
/// MPI is running, and all ranks are in here.
unsafe fn join(time: Time) -> Channel {
    let make = if time == Time::Init { Channel::beside_unused } else { Channel::beside };
    // SAFETY: passed on to the caller.
    unsafe {
        // A communicator that has been split would slow the program's polls while it lives.
        let split = make(world());
        find_host_mates(split.handle());
        split.free();
        make(world())
    }
}

/// What a communicator of the program's allows.
pub(crate) enum Group {
    /// One of ours with the same ranks, for the caller to free.
    Whole(Channel),
    RanksAbsent,
    Intercommunicator,
}

/// Collective over the communicator with this Fortran handle, which the program holds.
pub(crate) fn group_of(handle: i32) -> Group {
    // SAFETY: the handle is of a communicator that the program holds.
    unsafe {
        let comm = ffi::RSMPI_Comm_f2c(handle);
        if shape(comm).is_inter {
            Group::Intercommunicator
        } else if all_log(comm) {
            Group::Whole(Channel::beside(comm))
        } else {
            Group::RanksAbsent
        }
    }
}

/// Whether all ranks of an intracommunicator log. Collective over it.
///
/// # Safety
/// `comm` is valid.
pub(super) unsafe fn all_log(comm: MPI_Comm) -> bool {
    // SAFETY: passed on to the caller.
    if unsafe { shape(comm) }.ranks == 1 {
        return true;
    }
    let mut company = COMPANY.lock();
    let Company::Listed(listing, groups) = &mut *company else {
        return matches!(*company, Company::Joined(_));
    };
    // SAFETY: passed on to the caller.
    let (group, members) = unsafe { (Channel::on(comm), Members::of(comm)) };
    let id = members.id();
    if groups.contains(&id) {
        return true;
    }
    let have_come = listing.all_come(group, &members, &id);
    groups.push(id);
    if !have_come {
        *company = give_up();
    }
    have_come
}

fn give_up() -> Company {
    ARE_RANKS_ABSENT.store(true, Relaxed);
    Company::Alone
}

/// Called after the last reduction. A communicator that has lost a rank is not freed: its number
/// would go to one of Open MPI's own, which would get our stray messages.
pub(crate) fn part(is_whole: bool) {
    match std::mem::replace(&mut *COMPANY.lock(), Company::Alone) {
        Company::Joined(channel) if is_whole => channel.free(),
        _ => {}
    }
}
