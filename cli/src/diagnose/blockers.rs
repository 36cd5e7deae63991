//! Faults that spoil every time in a run, so that nothing else matters until they are fixed.

use flopsheet::report::{Peer, StandingGroup};

use super::Finding;
use crate::output::number::seconds;
use crate::run::Run;

pub fn all(run: &Run) -> Vec<Finding> {
    let (debug, crowded) = (debug_build(run), oversubscription(run));
    // Each is a factor of the time, so the second has only what the first leaves.
    let left = if debug.is_some() { 0.5 } else { 1.0 };
    let crowded = crowded.map(|finding| Finding {
        seconds: finding.seconds.map(|seconds| seconds * left),
        ..finding
    });
    [unfinished(run), debug, crowded].into_iter().flatten().collect()
}

fn debug_build(run: &Run) -> Option<Finding> {
    let is_ours =
        run.about.version.as_ref().is_some_and(|version| version.starts_with("flopsheet"));
    let how = match is_ours {
        true => "Build with `cargo build --release`, or with your compiler's optimisation,",
        false => {
            "Configure PETSc with --with-debugging=0, in a PETSC_ARCH of its own, rebuild the program,"
        }
    };
    (run.about.debug_build == Some(true)).then(|| Finding {
        rule: "debug_build",
        title: "This is a debug build".to_owned(),
        seconds: run.time().map(|time| time / 2.0),
        evidence: vec![
            "The log says that it was built for debugging. Such a build is two to three times slower, \
             and not evenly, so the shares of its events mislead too."
                .to_owned(),
        ],
        advice: format!("{how} and measure again. Nothing else matters until then."),
    })
}

/// The library states this as a sentence, which the table and the JSON both carry.
fn oversubscription(run: &Run) -> Option<Finding> {
    let (before, after) =
        run.warnings.iter().find_map(|warning| warning.split_once(") than cores ("))?;
    let (what, busy) = before.rsplit_once("More ")?.1.split_once(" (")?;
    let (cores, host) = after.split_once(") on ")?;
    let host = host.split_once(": ")?.0;
    let share = 1.0 - cores.parse::<f64>().ok()? / busy.parse::<f64>().ok()?;
    Some(Finding {
        rule: "oversubscribed",
        title: format!("There are more {what} than cores"),
        seconds: run.time().map(|time| time * share).filter(|seconds| seconds.is_finite()),
        evidence: vec![format!(
            "{host} runs {busy} {what} where it has cores for {cores}, so every time includes waiting for a core."
        )],
        advice: format!(
            "Run with fewer {what}, or check the launcher's binding, and measure again. Nothing else matters until then."
        ),
    })
}

fn unfinished(run: &Run) -> Option<Finding> {
    const MOST_PLACES: usize = 6;
    let evidence: Vec<String> = match &run.report {
        Some(report) if report.is_partial() => {
            let causes = report
                .causes
                .iter()
                .map(|(cause, ranks)| format!("Ranks {ranks} saved their own figures: {cause}."));
            let missing = Some(report.missing()).filter(|missing| !missing.is_empty());
            let missing = missing.map(|ranks| format!("Ranks {ranks} left no figures."));
            // The odd ones out are what explain a hang.
            let mut groups: Vec<_> =
                report.standings.iter().filter(|group| group.main_thread).collect();
            groups.sort_by_key(|group| group.ranks.len());
            causes.chain(missing).chain(groups.into_iter().take(MOST_PLACES).map(place)).collect()
        }
        None if run.warnings.iter().any(|warning| warning.starts_with("PARTIAL REPORT")) => {
            let is_about_it = |warning: &&String| {
                warning.starts_with("PARTIAL") || warning.starts_with("Where the ranks")
            };
            run.warnings.iter().filter(is_about_it).cloned().collect()
        }
        _ => return None,
    };
    Some(Finding {
        rule: "unfinished",
        title: "The run didn't finish on all ranks".to_owned(),
        seconds: None,
        evidence,
        advice: "Start with the ranks that are missing, or that stood apart from the others: the rest were waiting for them. \
                 If all stood in one place, the job may only have needed more time."
            .to_owned(),
    })
}

fn place(group: &StandingGroup) -> String {
    let path = if group.path.is_empty() {
        "no event".to_owned()
    } else {
        group.path[group.path.len().saturating_sub(4)..].join(" > ")
    };
    let call =
        group.function.as_ref().map(|function| format!(", in {function}")).unwrap_or_default();
    let peer = match group.peers.first() {
        Some((rank, Peer::World(peer))) => format!("; rank {rank} with rank {peer}"),
        _ => String::new(),
    };
    format!(
        "Ranks {} stood in {path}{call}, for {}{peer}.",
        group.ranks,
        seconds(group.most_seconds)
    )
}
