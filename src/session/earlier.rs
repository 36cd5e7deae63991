//! An earlier run's files, which must not pass for this run's if it is killed.
//!
//! They are renamed as logging starts, and removed only once this run has replaced them.

use std::fs;
use std::path::{Path, PathBuf};

use super::job::Job;
use super::{Phase, State, launcher, with_state};
use crate::instances::RUN_VARIABLE;
use crate::record::lanes;
use crate::{Options, os};

#[derive(Clone, Default)]
pub(crate) struct EarlierFiles {
    /// Where each of this run's files will be, and where its predecessor is meanwhile.
    files: Vec<(PathBuf, PathBuf)>,
    /// How many of them, from the first on, are done with.
    settled: usize,
}

impl EarlierFiles {
    fn set_aside(&mut self, file: &Path) {
        let (is_stream, file) = (os::is_stream(file), os::followed(file));
        if is_stream || self.files[self.settled..].iter().any(|(known, _)| *known == file) {
            return;
        }
        let aside = rename_aside(&file, std::env::var(RUN_VARIABLE).ok());
        self.files.push((file, aside));
    }
}

/// Under `flopsheet run` the name comes from that process's id, so that the program finds it again.
fn rename_aside(file: &Path, run_process: Option<String>) -> PathBuf {
    let id = run_process.map_or_else(|| launcher::own_id().to_owned(), launcher::id_of);
    let mut aside = file.as_os_str().to_owned();
    aside.push(format!(".before-{id}"));
    let _ = fs::rename(file, &aside);
    aside.into()
}

/// For `flopsheet run`, whose program may die before `MPI_Init` has started logging. Gives what
/// undoes it.
pub fn set_aside_before_run(options: &Options) -> impl FnOnce() + use<> {
    let files = options.files().filter(|file| launcher::get().rank == 0 && !os::is_stream(file));
    let process = || Some(std::process::id().to_string());
    let renamed: Vec<_> =
        files.map(os::followed).map(|file| (rename_aside(&file, process()), file)).collect();
    move || renamed.into_iter().for_each(|(aside, file)| _ = fs::rename(aside, file))
}

/// Only rank 0 does so as logging starts.
pub(super) fn set_aside() {
    set_aside_by(|job| job.rank == 0);
}

/// For the one rank that finds that the job ends in snapshots, since rank 0 may not be logging.
pub(crate) fn set_aside_for_job() {
    set_aside_by(|job| job.ranks > 1);
}

fn set_aside_by(is_ours_to_do: fn(&Job) -> bool) {
    lanes::unobserved(|| {
        with_state(|state| {
            if !matches!(state.phase, Phase::Running | Phase::Finishing) {
                return;
            }
            let job = Job::of(state);
            for file in state.settings.files().filter(|_| is_ours_to_do(&job)) {
                state.earlier_files.set_aside(&job.own_file(file));
            }
            if let Some(file) = state.settings.trace.as_ref().filter(|_| job.ranks > 1) {
                state.earlier_files.set_aside(&job.rank_file(file.as_ref()));
            }
        })
    });
}

/// Removes each that has been replaced, and gives its successor its permissions. The others get
/// their names back.
pub(super) fn settle() {
    // The list stays where it is, since freeing may need a lock of a thread that a signal has stopped.
    let unsettled = |state: &mut State| {
        let EarlierFiles { files, settled } = &mut state.earlier_files;
        files[std::mem::replace(settled, files.len())..].to_vec()
    };
    for (file, aside) in &with_state(unsettled) {
        if file.exists() {
            let _ = fs::metadata(aside).map(|old| fs::set_permissions(file, old.permissions()));
            let _ = fs::remove_file(aside);
        } else {
            let _ = fs::rename(aside, file);
        }
    }
}
