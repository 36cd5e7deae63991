//! This process's place in its job, from what MPI and the launcher say.

use std::path::{Path, PathBuf};

use super::{State, launcher};
use crate::options::Settings;
use crate::os;
use crate::report::NoticeKind;

/// What we learned in `MPI_Init`.
#[cfg_attr(not(wraps_mpi), expect(dead_code))]
pub(crate) struct World {
    pub rank: u32,
    pub ranks: u32,
    pub library: String,
    /// `None` if the ranks have no communicator of ours, and so can't reduce.
    pub agreed: Option<Agreement>,
    /// Whether the program's MPI calls come through our wrappers.
    pub is_wrapped: bool,
    /// Whether its level of thread support lets only one thread at a time call MPI.
    pub takes_turns: bool,
}

/// What the ranks told each other.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Agreement {
    pub run_id: String,
    /// Those of the lowest rank that had any.
    pub settings: Settings,
    /// Whether that rank had started with them, rather than found them among its arguments.
    pub had_started: bool,
}

#[derive(Clone)]
pub(crate) struct Job {
    pub run_id: String,
    pub rank: u32,
    pub ranks: u32,
    /// Whether the run ends with a snapshot of each rank in a folder.
    pub ends_in_snapshots: bool,
    /// The launcher's number for this process, if it has company that it can't reach.
    pub stray_rank: Option<u32>,
    pub counts_mpi: bool,
    pub notices: Vec<NoticeKind>,
}

impl Job {
    pub fn of(state: &State) -> Self {
        let (launcher, local) = (launcher::get(), state.settings.local);
        let (mut rank, mut ranks, mut stray) = (launcher.rank, launcher.ranks, None);
        match &state.world {
            Some(world) if world.ranks == 1 && launcher.ranks > 1 => {
                stray = Some(NoticeKind::ForeignLauncher)
            }
            Some(world) => (rank, ranks) = (world.rank, world.ranks),
            None if launcher.ranks > 1 && !local && !cfg!(wraps_mpi) => {
                stray = Some(NoticeKind::BuiltWithoutMpi)
            }
            None => {}
        }
        if stray.is_some() {
            (rank, ranks) = (0, 1);
        }
        let agreed = state.world.as_ref().and_then(|world| world.agreed.as_ref());
        let run_id = match agreed {
            _ if ranks == 1 => launcher::own_id(),
            Some(agreed) => &agreed.run_id,
            None => launcher::shared_id(),
        };
        let (counts_mpi, mpi_notice) = coverage(state.world.as_ref());
        Self {
            run_id: run_id.to_owned(),
            rank,
            ranks,
            ends_in_snapshots: local || (ranks > 1 && agreed.is_none()),
            stray_rank: stray.map(|_| launcher.rank),
            counts_mpi,
            notices: stray.into_iter().chain(mpi_notice).collect(),
        }
    }

    /// Where this process writes what was asked for as `file`, so as to overwrite no other's.
    pub fn own_file(&self, file: &Path) -> PathBuf {
        let rank =
            self.stray_rank.or((self.ends_in_snapshots && self.ranks > 1).then_some(self.rank));
        let Some(rank) = rank.filter(|_| !os::is_stream(file)) else {
            return file.to_owned();
        };
        let mut extension = std::ffi::OsString::from(format!("rank{rank}"));
        extension.extend(file.extension().into_iter().flat_map(|old| [".".as_ref(), old]));
        file.with_extension(extension)
    }
}

/// Whether messages are counted, and what the report must say about that.
#[cfg(wraps_mpi)]
fn coverage(world: Option<&World>) -> (bool, Option<NoticeKind>) {
    let is_unseen = |world: &World| !world.is_wrapped || crate::copies::preload::is_bypassed();
    if world.map_or_else(crate::mpi::was_initialized, is_unseen) {
        return (false, Some(NoticeKind::MpiUnseen));
    }
    (true, crate::copies::fortran::is_unseen().then_some(NoticeKind::FortranUnseen))
}

#[cfg(not(wraps_mpi))]
fn coverage(_: Option<&World>) -> (bool, Option<NoticeKind>) {
    (false, None)
}
