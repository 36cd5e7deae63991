//! Whether all ranks of a group are here and logging, found with no message and no collective.
//!
//! Each rank that logs puts itself on a list. A rank on the list will come or take itself off, so
//! the others wait for it. For one that is not, they wait only a few seconds.
//!
//! Answers go up a tree, and the first rank says "go" once it has them all. A rank that has answered
//! stays until it hears that, or until the first rank leaves the list. So all decide alike.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mpi::ffi;

use super::board::{Board, succeeds};
use super::channel::Channel;
use super::communicators::{Members, world};
use crate::os::launcher;

const BRANCHES: u32 = 8;

/// When a rank comes to the roll call. Each has a list of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Time {
    /// At once, in `MPI_Init`.
    Init,
    /// When the program first calls something collective of ours, or ends.
    Later,
}

/// Which roll call is meant.
#[derive(Clone, Copy)]
pub(crate) struct Occasion {
    pub time: Time,
    /// How many runs this rank has had before, so that it meets only ranks in the same run.
    pub run: u32,
}

/// This rank's place on the list, which it leaves when this is dropped.
pub(super) struct Listing {
    board: Board,
    occasion: Occasion,
    rank: u32,
    /// When a rank that is not on the list counts as absent.
    deadline: Instant,
}

fn entry(Occasion { time, run }: Occasion, rank: u32) -> String {
    format!("{run}{}{rank}", if time == Time::Init { "i" } else { "l" })
}

impl Listing {
    /// Waits for no other rank.
    pub fn new(occasion: Occasion, all: Channel, outputs: PathBuf) -> Option<Self> {
        let board = Board::starting_with(&entry(occasion, all.rank), launcher::own_id(), outputs)?;
        // Ranks leave `MPI_Init` together, but may start logging well apart.
        let patience = Duration::from_secs(if occasion.time == Time::Init { 5 } else { 10 })
            + Duration::from_millis(all.ranks.min(40_000).into());
        Some(Self { board, occasion, rank: all.rank, deadline: Instant::now() + patience })
    }

    pub fn time(&self) -> Time {
        self.occasion.time
    }

    /// Says whether all members have come. They are then all in here, and a collective on `group`
    /// can match none of the program's. `topic` is used only once.
    pub fn all_come(&self, group: Channel, members: &Members, topic: &str) -> bool {
        let first = members.world_rank(0);
        let Some(first_id) = self.wait_for(&entry(self.occasion, first), first) else {
            return false;
        };
        let topic = launcher::id_of((first_id, self.occasion.run, topic));
        let word_of = |member: u32| format!("{topic}-{member}");

        let below = (1..=BRANCHES).map(|branch| group.rank * BRANCHES + branch);
        let has_answered =
            |member| self.wait_for(&word_of(member), members.world_rank(member)).is_some();
        if !below.filter(|&member| member < group.ranks).all(has_answered)
            || !self.board.post(&word_of(group.rank), "here")
        {
            return false;
        }
        // The first rank's answer is the "go", which must stand until all have seen it.
        let have_come = (group.rank == 0 || self.wait_for(&word_of(0), first).is_some())
            && succeeds(|| group.barrier().map_or(1, |()| 0));
        self.board.withdraw(&word_of(group.rank), "here");
        have_come
    }

    /// The word of this name, unless the world's `rank`, which would post it, is absent.
    fn wait_for(&self, name: &str, rank: u32) -> Option<String> {
        let (started, mut was_listed) = (Instant::now(), false);
        loop {
            // A word is posted before its rank leaves the list, so they are read the other way round.
            let has_lingered = started.elapsed() > Duration::from_millis(20);
            let is_listed =
                has_lingered.then(|| self.board.read(&entry(self.occasion, rank)).is_some());
            if let Some(word) = self.board.read(name) {
                return Some(word);
            } else if is_listed == Some(false) && (was_listed || Instant::now() > self.deadline) {
                return None;
            }
            was_listed |= is_listed == Some(true);
            let nap = (started.elapsed() / 8).min(Duration::from_millis(250));
            rest_while_alive(rank, nap).then_some(())?;
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.board.withdraw(&entry(self.occasion, self.rank), launcher::own_id());
    }
}

/// A probe takes no message. It keeps the program's sends moving, and fails if a fault-tolerant job
/// has lost that rank.
fn rest_while_alive(rank: u32, time: Duration) -> bool {
    let started = Instant::now();
    // SAFETY: MPI has started, and the rank is one of the world's.
    let probe =
        || unsafe { ffi::PMPI_Iprobe(rank as i32, 0, world(), &mut 0, ffi::RSMPI_STATUS_IGNORE) };
    while succeeds(probe) {
        std::thread::sleep(time.clamp(Duration::from_micros(100), Duration::from_millis(1)));
        if started.elapsed() >= time {
            return true;
        }
    }
    false
}
