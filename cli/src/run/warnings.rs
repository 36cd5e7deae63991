//! What a run's warnings mean. They are sentences, since a table has them in no other form.

use super::Run;

/// What is said of a debug build where the log itself has no sentence for it.
pub const DEBUG_BUILD: &str = "DEBUG BUILD: these times say little about the optimised program.";
/// The title under which flopsheet's text says why a run is partial, and the start of that warning.
pub const PARTIAL: &str = "PARTIAL REPORT";
/// The same for where its ranks stood.
pub const STANDINGS: &str = "Where the ranks stood";
const FILTERED: &str = "event rows are shown.";

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    DebugBuild,
    Crowding,
    /// The job didn't finish.
    Partial,
    /// `show` left rows out.
    Filtered,
    Other,
}

impl Topic {
    pub fn of(warning: &str) -> Self {
        if warning.starts_with(PARTIAL) || warning.starts_with(STANDINGS) {
            Self::Partial
        } else if warning == DEBUG_BUILD || warning.contains("debugging option") {
            Self::DebugBuild
        } else if Crowding::of(warning).is_some() {
            Self::Crowding
        } else if warning.ends_with(FILTERED) {
            Self::Filtered
        } else {
            Self::Other
        }
    }
}

/// The warning of [`Topic::Filtered`].
pub fn filtered(shown: usize, all: usize) -> String {
    format!("Only {shown} of the {all} {FILTERED}")
}

/// A host with more to run than it has cores.
pub struct Crowding<'a> {
    pub host: &'a str,
    /// `ranks` or `threads`.
    pub what: &'a str,
    pub busy: u32,
    pub cores: u32,
}

impl<'a> Crowding<'a> {
    fn of(warning: &'a str) -> Option<Self> {
        let (what, rest) = warning.strip_prefix("More ")?.split_once(" (")?;
        let (busy, rest) = rest.split_once(") than cores (")?;
        let (cores, rest) = rest.split_once(") on ")?;
        let (busy, cores) = (busy.parse().ok()?, cores.parse().ok()?);
        Some(Self { host: rest.split_once(": ")?.0, what, busy, cores })
    }
}

impl Run {
    /// Whether the job was stopped or is still running, so that its times are not a whole run's.
    pub fn is_partial(&self) -> bool {
        self.warns_of(Topic::Partial)
    }

    /// Whether some line of the log could not be read.
    pub(crate) fn has_unread_lines(&self) -> bool {
        self.notes.iter().any(|note| note.line.is_some())
    }

    /// Whether the job may have had events that are not here.
    pub(crate) fn may_lack_rows(&self) -> bool {
        self.time().is_none() || self.has_unread_lines() || self.warns_of(Topic::Filtered)
    }

    pub(crate) fn crowding(&self) -> Option<Crowding<'_>> {
        self.warnings.iter().find_map(|warning| Crowding::of(warning))
    }

    pub(crate) fn warns_of(&self, topic: Topic) -> bool {
        self.warnings.iter().any(|warning| Topic::of(warning) == topic)
    }
}
