//! What must stay the same for runs to belong to one study.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// What was swept.
#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    command: Vec<String>,
    dimensions: u8,
    /// The programs that the command names, and when each was last changed.
    programs: Vec<(String, String)>,
}

/// When the program at `path` was last changed. `None` if it is no program.
fn stamp(path: impl AsRef<Path>) -> Option<String> {
    let about = path.as_ref().metadata().ok()?;
    let changed = about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
    (about.is_file() && about.mode() & 0o111 != 0).then(|| changed.as_nanos().to_string())
}

/// The same for one that is found on the `PATH`.
fn stamp_on_path(name: &str) -> Option<String> {
    std::env::split_paths(&std::env::var_os("PATH")?).find_map(|folder| stamp(folder.join(name)))
}

impl Identity {
    /// `command` has the launcher's words, and then those of the `program`.
    pub fn new(command: &[String], program: &[String], dimensions: u8) -> Self {
        let stamped = |(at, word): (usize, &String)| {
            let on_path = || (at == 0).then(|| stamp_on_path(word))?;
            Some((word.clone(), stamp(word).or_else(on_path)?))
        };
        let programs = program.iter().enumerate().filter_map(stamped).collect();
        Self { command: command.to_vec(), dimensions, programs }
    }

    /// What this one is, in words, unless runs of `later` may join its own.
    pub fn unless_same(&self, later: &Self) -> Option<String> {
        if (&self.command, self.dimensions) != (&later.command, later.dimensions) {
            return Some(format!(
                "`{}` with --dimensions {}",
                self.command.join(" "),
                self.dimensions
            ));
        }
        let is_rebuilt = |(name, stamp): &&(String, String)| {
            later.programs.iter().any(|other| other.0 == *name && other.1 != *stamp)
        };
        self.programs.iter().find(is_rebuilt).map(|(name, _)| format!("an earlier build of {name}"))
    }
}
