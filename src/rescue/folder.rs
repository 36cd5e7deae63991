//! This rank's file in the run's `.ranks` folder.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::os;
use crate::report::Report;
use crate::session::Capture;

pub(super) struct SavedFile {
    path: Option<PathBuf>,
    has_complained: bool,
}

impl SavedFile {
    pub const fn new() -> Self {
        Self { path: None, has_complained: false }
    }

    pub fn replace(&mut self, own: &Capture) {
        let mut folder = own.settings.folder_stem.clone();
        folder.push(format!("-{}.ranks", own.job.run_id));
        let path = Path::new(&folder).join(format!("rank-{}.json", own.job.rank));
        match write(own, Path::new(&folder), &path) {
            // The run's id changes if a snapshot was taken before `MPI_Init`.
            Ok(()) if self.path.as_ref() != Some(&path) => {
                self.remove();
                self.path = Some(path);
            }
            Err(error) if !std::mem::replace(&mut self.has_complained, true) => {
                os::say(&format!("can't save {}: {error}", path.display()));
                // A run of one rank writes its report anyway. Of many, one table is better than none.
                if own.job.rank == 0 && own.job.ranks > 1 {
                    let _ = os::write_standard(
                        libc::STDERR_FILENO,
                        Report::from(own.snapshot.clone()).to_string().as_bytes(),
                    );
                }
            }
            _ => {}
        }
    }

    /// The last rank to do this removes the folder.
    pub fn remove(&mut self) {
        if let Some(path) = self.path.take() {
            let _ = fs::remove_file(&path);
            let _ = path.parent().map(fs::remove_dir);
        }
    }
}

fn write(own: &Capture, folder: &Path, path: &Path) -> io::Result<()> {
    match fs::create_dir(folder) {
        // Only one rank makes the folder, so the job says this once.
        Ok(()) => {
            let text = folder.to_string_lossy();
            let word = shlex::try_quote(&text).unwrap_or_default();
            let until =
                if own.job.ends_in_snapshots { "" } else { ", until the run ends normally" };
            os::say(&format!(
                "each rank saves its profile in a folder{until}; read it with: flopsheet show {word}"
            ));
        }
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        Err(_) => {}
    }
    os::write_whole(path, |out| own.snapshot.write_json(out))
}
