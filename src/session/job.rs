//! This process's place in its job, from what MPI and the launcher say.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::{State, launcher};
use crate::options::Settings;
use crate::os;
use crate::report::NoticeKind;

/// What we learned from MPI.
#[derive(Clone)]
#[cfg_attr(not(wraps_mpi), expect(dead_code))]
pub(crate) struct World {
    pub rank: u32,
    pub ranks: u32,
    pub library: String,
    /// `None` unless the ranks met in `MPI_Init`.
    pub agreed: Option<Agreement>,
    /// Whether the program's MPI calls come through our wrappers.
    pub is_wrapped: bool,
    /// Whether its level of thread support lets only one thread at a time call MPI.
    pub takes_turns: bool,
}

/// What rank 0 told the others, so that all snapshots go to one folder.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Agreement {
    pub run_id: String,
    pub folder_stem: OsString,
}

#[derive(Clone)]
pub(crate) struct Job {
    pub run_id: String,
    pub rank: u32,
    pub ranks: u32,
    agreed_stem: Option<OsString>,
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
            None => &launcher.shared_id,
        };
        let (counts_mpi, mpi_notice) = coverage(state.world.as_ref());
        Self {
            run_id: run_id.to_owned(),
            rank,
            ranks,
            agreed_stem: agreed.map(|agreed| agreed.folder_stem.clone()),
            stray_rank: stray.map(|_| launcher.rank),
            counts_mpi,
            notices: stray.into_iter().chain(mpi_notice).collect(),
        }
    }

    /// Where this process writes what was asked for as `file`, so as to overwrite no other's.
    pub fn own_file(&self, file: &Path) -> PathBuf {
        file_of_rank(file, self.stray_rank)
    }

    /// As [`own_file`](Self::own_file), where each rank of the job writes one.
    pub fn rank_file(&self, file: &Path) -> PathBuf {
        file_of_rank(file, self.stray_rank.or((self.ranks > 1).then_some(self.rank)))
    }

    /// A path that nobody asked for, and that no other run uses.
    pub fn beside_outputs(&self, settings: &Settings, extension: &str) -> PathBuf {
        let mut path = self.agreed_stem.as_ref().unwrap_or(&settings.folder_stem).clone();
        path.push(format!("-{}.{extension}", self.run_id));
        path.into()
    }
}

fn file_of_rank(file: &Path, rank: Option<u32>) -> PathBuf {
    let Some(rank) = rank.filter(|_| !os::is_stream(file)) else { return file.to_owned() };
    let mut extension = OsString::from(format!("rank{rank}"));
    extension.extend(file.extension().into_iter().flat_map(|old| [".".as_ref(), old]));
    file.with_extension(extension)
}

/// Whether messages are counted, and what the report must say about that.
#[cfg(wraps_mpi)]
fn coverage(world: Option<&World>) -> (bool, Option<NoticeKind>) {
    if world.map_or_else(crate::mpi::started_unseen, |world| !world.is_wrapped) {
        return (false, Some(NoticeKind::MpiUnseen));
    }
    (true, crate::mpi::fortran::is_unseen().then_some(NoticeKind::FortranUnseen))
}

#[cfg(not(wraps_mpi))]
fn coverage(_: Option<&World>) -> (bool, Option<NoticeKind>) {
    (false, None)
}
