//! Which other ranks this one may talk to.
//!
//! A collective of ours on a communicator of the program's would match the program's own on any rank
//! that lacks this library or its options. So none comes before a roll call.

use std::path::PathBuf;

use mpi::ffi::MPI_Comm;
use parking_lot::Mutex;

use super::channel::Channel;
use super::communicators::{Members, world};
use super::roll_call::{Listing, Time};
use crate::record::notices;
use crate::report::NoticeKind;

enum Company {
    Alone,
    /// Waiting for a time at which all ranks call us, with the groups that have already done so.
    Listed(Listing, Vec<String>),
    /// A communicator of all ranks, until the last reduction.
    Joined(Channel),
}

static COMPANY: Mutex<Company> = Mutex::new(Company::Alone);

/// Called once, while MPI runs.
pub(super) fn seek(time: Time, all: Channel, outputs: PathBuf) {
    match Listing::new(time, all, outputs) {
        Some(listing) => *COMPANY.lock() = Company::Listed(listing, Vec::new()),
        None => notices::note(NoticeKind::RanksAbsent, ""),
    }
}

/// Our communicator of all ranks, if they all log. Collective.
pub(super) fn all_ranks() -> Option<Channel> {
    let mut company = COMPANY.lock();
    if let Company::Listed(listing, _) = &*company {
        // SAFETY: MPI is running, and all ranks are here before the communicator is made.
        let joined = unsafe {
            let have_come = listing.all_come(Channel::on(world()), &Members::World, "all");
            have_come.then(|| Channel::beside(world()))
        };
        *company = joined.map_or_else(give_up, Company::Joined);
    }
    match *company {
        Company::Joined(channel) => Some(channel),
        _ => None,
    }
}

/// Whether all ranks of an intracommunicator log. Collective over it.
///
/// # Safety
/// `comm` is valid.
pub(super) unsafe fn all_log(comm: MPI_Comm) -> bool {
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
    notices::note(NoticeKind::RanksAbsent, "");
    Company::Alone
}

/// Called after the last reduction. A communicator that has lost a rank is not freed: its number
/// would go to one of Open MPI's own, which would get our stray messages.
pub(super) fn part(is_whole: bool) {
    match std::mem::replace(&mut *COMPANY.lock(), Company::Alone) {
        Company::Joined(channel) if is_whole => channel.free(),
        _ => {}
    }
}
