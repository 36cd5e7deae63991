//! What a sweep has finished, kept in its folder so that it can resume.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::launch::Outcome;
use super::plan::Case;
use crate::output::save;
use crate::output::{self, Table, number::full};
use crate::study::scale::SWEEP_TABLE;
use crate::study::sheet::{Column, Sheet};

const IDENTITY_FILE: &str = ".command.json";
const LOCK_FILE: &str = ".lock";
const COLUMNS: [&str; 6] = ["run", "ranks", "threads", "size", "time", "flopsheet_report"];

/// What was swept.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub command: Vec<String>,
    pub dimensions: u8,
    /// The programs that the command names, and when each was last changed.
    pub programs: Vec<(String, String)>,
}

/// The table of finished runs.
pub struct Journal {
    folder: PathBuf,
    identity: Identity,
    done: HashSet<String>,
    table: Table,
}

impl Journal {
    /// The journal in `folder`, which need not exist. Another command's is refused.
    pub fn read(folder: &Path, identity: Identity) -> Result<Self> {
        let mut journal = Self {
            folder: folder.to_owned(),
            identity,
            done: HashSet::new(),
            table: Table::new(COLUMNS),
        };
        let (name, path) = (folder.display(), folder.join(SWEEP_TABLE));
        let Ok(saved) = fs::read(folder.join(IDENTITY_FILE)) else {
            let has_files = fs::read_dir(folder).is_ok_and(|mut entries| {
                entries.any(|entry| entry.is_ok_and(|entry| entry.file_name() != LOCK_FILE))
            });
            ensure!(!has_files, "{name} holds files that are no sweep's; give another `--output`");
            return Ok(journal);
        };
        // With nothing finished, a mistyped command may simply be put right.
        let Ok(file) = File::open(&path) else { return Ok(journal) };
        let saved: Identity = serde_json::from_slice(&saved)
            .with_context(|| format!("{name}/{IDENTITY_FILE} is damaged"))?;
        if saved != journal.identity {
            let what = match saved.command == journal.identity.command
                && saved.dimensions == journal.identity.dimensions
            {
                true => "an earlier build of the program".to_owned(),
                false => {
                    format!("`{}` with --dimensions {}", saved.command.join(" "), saved.dimensions)
                }
            };
            bail!(
                "{name} holds runs of {what}, which must not be mixed with these; give another `--output`, or delete that folder"
            );
        }
        let sheet = Sheet::read(
            &path.display().to_string(),
            file,
            &[Column { names: &["run"], required: true }],
        )?;
        let sheet = sheet.filter(|sheet| sheet.header.cells == COLUMNS);
        for row in sheet
            .with_context(|| {
                format!("{} has lost its header, {}", path.display(), COLUMNS.join(","))
            })?
            .rows
        {
            journal.done.insert(row.cell(0).to_owned());
            journal.table.row(row.cells);
        }
        Ok(journal)
    }

    /// Whether `case` has finished.
    pub fn has(&self, case: &Case) -> bool {
        self.done.contains(&case.name())
    }

    /// Makes the folder this sweep's, for as long as the file given is held.
    pub fn begin(&self) -> Result<File> {
        let name = self.folder.display();
        let lock = fs::create_dir_all(&self.folder)
            .and_then(|()| File::create(self.folder.join(LOCK_FILE)));
        let lock = lock.with_context(|| format!("can't write in {name}"))?;
        // Many parallel file systems have no locks at all, which is no reason to stop.
        ensure!(
            !matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)),
            "another sweep is running in {name}"
        );
        save::write(&self.folder.join(IDENTITY_FILE), &output::json(&self.identity)?)?;
        Ok(lock)
    }

    /// Records a finished run. The table is replaced whole, so an interruption never tears it.
    pub fn add(&mut self, case: &Case, outcome: Outcome) -> Result<()> {
        let figures = [
            Some(case.ranks.into()),
            case.threads.map(f64::from),
            case.size,
            Some(outcome.seconds),
        ];
        self.table.row([case.name()].into_iter().chain(figures.map(full)).chain(outcome.report));
        save::write(&self.folder.join(SWEEP_TABLE), &self.table.csv())
    }
}
