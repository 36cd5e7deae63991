//! All that a reader must know before trusting a report. It becomes sentences only when printed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::thread_state::{describe, seconds};
use super::{Doubt, Notice, RankSet, Report, ThreadGroup};
use crate::words::number::Scientific;

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Topic {
    /// Why the figures are not those of a whole run.
    Unfinished,
    /// Where the ranks stood when they saved their figures.
    Place,
    /// The build was not optimised.
    DebugBuild,
    /// Another reason to distrust the times.
    Doubt,
    /// What the profiler repaired or left out.
    Notice,
    /// A filter left rows out.
    Filtered,
}

/// Something to know about a report. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// For this cause, these ranks saved their own figures.
    Saved(String, RankSet),
    /// These ranks are missing, and so many are present.
    Missing(RankSet, u32),
    /// The ranks saved their figures between these seconds of the run.
    SavedApart(f64, f64),
    /// Where some ranks stood.
    Stood(ThreadGroup),
    /// So many more such places are not listed.
    MorePlaces(usize),
    /// The build was not optimised.
    DebugBuild,
    /// Another reason to distrust the times.
    Doubt(Doubt),
    /// What the profiler repaired or left out.
    Notice(Notice),
    /// The flops of some rows are uncertain, since it is not known who forked some work.
    Uncertain {
        /// The first few of their names.
        names: Vec<String>,
        /// How many more there are.
        others: usize,
    },
    /// Logging was paused for so many seconds.
    Paused(f64),
    /// Only so many of all event rows are here.
    Filtered(usize, usize),
    /// A sentence of the log that was read.
    Quoted {
        /// What the log's heading says that it is about.
        topic: Topic,
        /// The sentence.
        text: String,
    },
}

const FILTERED: &str = "event rows are shown.";

impl Warning {
    /// What it is about.
    pub fn topic(&self) -> Topic {
        match self {
            Self::Saved(..) | Self::Missing(..) | Self::SavedApart(..) => Topic::Unfinished,
            Self::Stood(_) | Self::MorePlaces(_) => Topic::Place,
            Self::DebugBuild => Topic::DebugBuild,
            Self::Doubt(_) => Topic::Doubt,
            Self::Notice(_) | Self::Uncertain { .. } | Self::Paused(_) => Topic::Notice,
            Self::Filtered(..) => Topic::Filtered,
            Self::Quoted { topic, .. } => *topic,
        }
    }

    /// The warning that a log printed as `text`, under the heading of `topic`.
    pub fn printed(topic: Topic, text: String) -> Self {
        let topic = if text.ends_with(FILTERED) { Topic::Filtered } else { topic };
        Doubt::of_crowding(&text).map_or(Self::Quoted { topic, text }, Self::Doubt)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Saved(cause, ranks) => write!(f, "Saved by {}: {cause}.", ranks.named()),
            Self::Missing(ranks, present) => {
                write!(
                    f,
                    "Missing: {}. Sums and averages are over the other {present}.",
                    ranks.named()
                )
            }
            Self::SavedApart(first, last) => write!(
                f,
                "The ranks saved between {} and {} s into the run, so a ratio here is no sign of imbalance.",
                seconds(*first),
                seconds(*last)
            ),
            Self::Stood(group) => f.write_str(&describe(group)),
            Self::MorePlaces(more) => write!(f, "and {more} more places, which the JSON lists"),
            Self::DebugBuild => {
                f.write_str("DEBUG BUILD: these times say little about the optimised program.")
            }
            Self::Doubt(doubt) => doubt.fmt(f),
            Self::Notice(notice) => notice.fmt(f),
            Self::Uncertain { names, others } => {
                let others =
                    if *others > 0 { format!(" and {others} more") } else { String::new() };
                write!(
                    f,
                    "The flops of {}{others} are uncertain, so they have no rate: other threads did work that may be theirs. With rayon, import `flopsheet::rayon::prelude::*`, and `join` and `scope` from there; with OpenMP, begin the event outside the region or on all its threads, and wait for its tasks inside it; on a thread of your own, enter a context.",
                    names.join(", ")
                )
            }
            Self::Paused(seconds) => write!(
                f,
                "Logging was paused for up to {} s, which no time here includes.",
                Scientific(*seconds, 3)
            ),
            Self::Filtered(shown, all) if shown == all => {
                write!(f, "Some stages are left out, though all {all} {FILTERED}")
            }
            Self::Filtered(shown, all) => write!(f, "Only {shown} of the {all} {FILTERED}"),
            Self::Quoted { text, .. } => f.write_str(text),
        }
    }
}

impl Report {
    /// All its warnings, in the order of their topics.
    pub fn warnings(&self) -> Vec<Warning> {
        let totals = &self.profile.totals;
        let mut warnings = if self.is_partial() { self.how_it_was_saved() } else { Vec::new() };
        warnings.extend(self.run.debug_build.then_some(Warning::DebugBuild));
        if self.is_measured() {
            warnings.extend(self.doubts().into_iter().map(Warning::Doubt));
        }
        warnings.extend(self.notices.iter().cloned().map(Warning::Notice));
        warnings.extend(self.uncertain_rows());
        let paused = totals.paused_time.max;
        warnings.extend((paused > 0.0).then_some(Warning::Paused(paused)));
        warnings.extend_from_slice(&self.origin.warnings);
        warnings.sort_by_key(|warning| warning.topic() as u8);
        warnings
    }

    fn uncertain_rows(&self) -> Option<Warning> {
        const MOST_NAMES: usize = 5;
        let rows = self.events().chain(self.stages());
        let mut rows = rows.filter(|row| self.is_measured() && row.uncertain_flops().is_some());
        let names = Vec::from_iter(rows.by_ref().take(MOST_NAMES).map(|row| row.name().to_owned()));
        let others = rows.count();
        (!names.is_empty()).then_some(Warning::Uncertain { names, others })
    }

    /// Why ranks saved their own figures, which are missing, and where the others stood.
    pub(crate) fn how_it_was_saved(&self) -> Vec<Warning> {
        const MOST_PLACES: usize = 20;
        let saved =
            |(cause, ranks): &(String, RankSet)| Warning::Saved(cause.clone(), ranks.clone());
        let mut warnings: Vec<_> = self.causes.iter().map(saved).collect();
        let (missing, time) = (self.missing(), self.profile.totals.work.time);
        warnings
            .extend((!missing.is_empty()).then(|| Warning::Missing(missing, self.present.len())));
        if self.is_partial() && !self.causes.is_empty() && time.max > 1.1 * time.min + 1.0 {
            warnings.push(Warning::SavedApart(time.min, time.max));
        }
        // The odd ones out are what explain a hang, so a long list keeps the smallest groups.
        let mut groups: Vec<_> = self.thread_states.iter().collect();
        groups.sort_by_key(|group| (!group.main_thread, group.ranks.len(), group.ranks.first()));
        let more = groups.len().saturating_sub(MOST_PLACES);
        groups.truncate(MOST_PLACES);
        groups.sort_by_key(|group| (!group.main_thread, group.ranks.first()));
        warnings.extend(groups.into_iter().cloned().map(Warning::Stood));
        warnings.extend((more > 0).then_some(Warning::MorePlaces(more)));
        warnings
    }
}
