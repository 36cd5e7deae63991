//! The options and builds that differ between sides.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use flopsheet_report::{Report, Setting, given};
use serde::Serialize;

use super::Repeats;

/// These only say where the log goes.
const IGNORED: [&str; 3] = ["log_view", "log_summary", "log-summary"];

/// One setting that is not the same on all sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// `run`, `option`, `build` or `metadata`.
    pub kind: &'static str,
    /// Its name.
    pub name: String,
    /// Its value on each side; `None` where it is not set, and `n/a` where the log doesn't say.
    /// Of a build's long lists, only the words that are not on all sides.
    pub values: Vec<Option<String>>,
}

type Settings = BTreeMap<String, String>;
/// A run's settings of one kind. `None` where its source doesn't have that kind.
type Kind = (&'static str, fn(&Report) -> Option<Settings>);

const KINDS: [Kind; 4] = [
    ("run", |run| Some(of_run(run))),
    ("option", |run| Some(by_name(&numbered(run.run.options()?)))),
    ("build", |run| Some(by_name(&run.run.build_settings())).filter(|build| !build.is_empty())),
    ("metadata", |run| Some(run.run.metadata.clone())),
];

fn of_run(run: &Report) -> Settings {
    let about = &run.run;
    let facts = [
        ("program", given(&about.program).map(str::to_owned)),
        ("ranks", run.ranks().map(|ranks| ranks.to_string())),
        ("threads", run.threads().map(|threads| threads.to_string())),
        ("problem size", about.problem_size.map(|size| size.to_string())),
        ("host", run.hosts.listed.first().map(|host| host.name.clone())),
        ("version", about.profiler()),
        ("debug build", run.is_debug_build().map(|is| if is { "yes" } else { "no" }.to_owned())),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// Gives each positional argument a name, so that its values can be shown.
fn numbered(mut options: Vec<Setting>) -> Vec<Setting> {
    let is_bare =
        |option: &&mut Setting| !option.name.starts_with('-') || option.name.parse::<f64>().is_ok();
    for (number, option) in (1..).zip(options.iter_mut().filter(is_bare)) {
        option.value = std::mem::replace(&mut option.name, format!("argument {number}"));
    }
    options
}

fn by_name(settings: &[Setting]) -> Settings {
    let mut map = Settings::new();
    for Setting { name, value } in
        settings.iter().filter(|setting| !IGNORED.contains(&setting.name.trim_start_matches('-')))
    {
        map.entry(name.clone())
            .and_modify(|all| *all += &format!(" {value}"))
            .or_insert_with(|| value.clone());
    }
    map
}

pub fn differences(sides: &[&Repeats]) -> Vec<Difference> {
    between(&sides.iter().map(|side| &side.runs()[0]).collect::<Vec<_>>())
}

pub fn between(runs: &[&Report]) -> Vec<Difference> {
    let mut differences = Vec::new();
    let is_one_profiler = runs.iter().all(|run| run.is_ours() == runs[0].is_ours());
    for (kind, of) in KINDS {
        let sides: Vec<Option<Settings>> = runs.iter().map(|run| of(run)).collect();
        for name in sides.iter().flatten().flat_map(Settings::keys).collect::<BTreeSet<_>>() {
            // An option that isn't listed is not set. A fact about the run is just unknown, and so
            // is what only the other profiler lists.
            let lists_all = kind == "option" || (kind != "run" && is_one_profiler);
            let value = |side: &Option<Settings>| {
                side.as_ref()
                    .map(|side| side.get(name).cloned())
                    .filter(|value| lists_all || value.is_some())
            };
            let mut values: Vec<Option<Option<String>>> = sides.iter().map(value).collect();
            if kind == "build" {
                drop_shared_words(values.iter_mut().flatten().flatten().collect());
            }
            if values.iter().flatten().collect::<HashSet<_>>().len() > 1 {
                let values =
                    values.into_iter().map(|value| value.unwrap_or_else(|| Some("n/a".to_owned())));
                differences.push(Difference { kind, name: name.clone(), values: values.collect() });
            }
        }
    }
    differences
}

fn drop_shared_words(mut lists: Vec<&mut String>) {
    const LONG: usize = 60;
    if lists.len() < 2 || lists.iter().all(|list| list.len() <= LONG) {
        return;
    }
    let words = |list: &&mut String| list.split(' ').map(str::to_owned).collect::<HashSet<_>>();
    let shared = lists.iter().map(words).reduce(|all, next| &all & &next).unwrap_or_default();
    for list in &mut lists {
        **list =
            list.split(' ').filter(|word| !shared.contains(*word)).collect::<Vec<_>>().join(" ");
    }
}
