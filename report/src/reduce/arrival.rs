//! Merging a report that arrives row by row.
//!
//! Nearly always the ranks have the same rows. Then each is merged as it comes, and the other report
//! takes no memory, which would be most of the cost.

use std::hash::{Hash, Hasher};
use std::mem::take;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::rows::Merge;
use crate::model::{CallNode, EventRow, Report, Stat};

/// Which rows a report has.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// How many events are in each stage.
    events: Vec<usize>,
    calls: usize,
    names: u64,
}

/// The rows of which a report can have many.
pub struct LooseRows {
    /// By stage.
    pub events: Vec<Vec<EventRow<Stat>>>,
    /// The call tree.
    pub calls: Vec<CallNode<Stat>>,
}

/// The merge of a report whose [`LooseRows`] are yet to come, in their order.
pub struct Arrival<'a> {
    ours: &'a mut Report,
    theirs: Report,
    outline: Outline,
    is_alike: bool,
    /// The positions of the next event and the next call.
    stage: usize,
    event: usize,
    call: usize,
}

impl Report {
    #[doc(hidden)]
    pub fn outline(&self) -> Outline {
        let (profile, mut names) = (&self.profile, FxHasher::default());
        for stage in &profile.stages {
            stage.name.hash(&mut names);
            stage.events.iter().for_each(|event| event.name.hash(&mut names));
        }
        profile.calls.iter().for_each(|call| (call.parent, call.kind, &call.name).hash(&mut names));
        let events = profile.stages.iter().map(|stage| stage.events.len()).collect();
        Outline { events, calls: profile.calls.len(), names: names.finish() }
    }

    #[doc(hidden)]
    pub fn take_rows(&mut self) -> LooseRows {
        let events = self.profile.stages.iter_mut().map(|stage| take(&mut stage.events)).collect();
        LooseRows { events, calls: take(&mut self.profile.calls) }
    }
}

impl<'a> Arrival<'a> {
    /// The outlines are those of the two reports, before any rows were taken.
    pub fn new(ours: &'a mut Report, theirs: Report, [own, outline]: [Outline; 2]) -> Self {
        let is_alike = own == outline;
        Self { ours, theirs, outline, is_alike, stage: 0, event: 0, call: 0 }
    }

    /// Takes in the next event.
    #[inline]
    pub fn add_event(&mut self, row: &EventRow<Stat>) {
        while self.event == self.outline.events[self.stage] {
            (self.stage, self.event) = (self.stage + 1, 0);
        }
        match self.is_alike {
            true => self.ours.profile.stages[self.stage].events[self.event].merge(row),
            false => self.theirs.profile.stages[self.stage].events.push(row.clone()),
        }
        self.event += 1;
    }

    /// Takes in the next call path.
    #[inline]
    pub fn add_call(&mut self, call: &CallNode<Stat>) {
        match self.is_alike {
            true => self.ours.profile.calls[self.call].merge(call),
            false => self.theirs.profile.calls.push(call.clone()),
        }
        self.call += 1;
    }

    /// Merges all the rest.
    pub fn finish(self) {
        let merged = self.is_alike.then(|| self.ours.take_rows());
        self.ours.merge(&self.theirs);
        if let Some(LooseRows { events, calls }) = merged {
            let stages = self.ours.profile.stages.iter_mut();
            stages.zip(events).for_each(|(stage, events)| stage.events = events);
            self.ours.profile.calls = calls;
        }
    }
}
