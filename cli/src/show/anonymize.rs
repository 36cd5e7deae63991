//! Takes user names, hosts and paths out of runs, wherever in them they stand.
//!
//! It walks every string of a run's JSON form, so that a field added later is covered too.

use std::collections::BTreeMap;

use anyhow::Result;
use regex::{Captures, Regex, RegexBuilder};

use crate::run::Run;

const PATH: &str = "[path]";
/// The fields that hold one of our own fixed words.
const FIXED: [&str; 4] = ["kind", "source", "ratio", "function"];

/// `runs` with `user` for each user's name, `host1` and so on for hosts, and `[path]` for paths.
/// Only the program keeps its file name.
pub fn anonymize(runs: &[Run]) -> Result<Vec<Run>> {
    let mut runs = runs.to_vec();
    let mut finder = Finder::new()?;
    for (number, run) in (1..).zip(&mut runs) {
        finder.note_places(run);
        run.origin.label = format!("run {number}");
    }
    walk(&serde_json::to_string(&runs)?, |key, text| finder.note(key, text))?;
    let scrubber = finder.into_scrubber()?;
    runs.iter_mut().for_each(|run| scrubber.scrub_settings(run));
    let json = walk(&serde_json::to_string(&runs)?, |key, text| *text = scrubber.scrub(key, text))?;
    Ok(serde_json::from_str(&json)?)
}

/// Visits each string of compact JSON with the name of its field, and gives the JSON as changed.
///
/// Nearly all of a run is numbers, which a tree of `serde_json::Value`s would take far longer over.
fn walk(json: &str, mut visit: impl FnMut(&str, &mut String)) -> Result<String> {
    let (mut changed, mut rest) = (String::with_capacity(json.len()), json);
    let (mut key, mut in_metadata) = ("", false);
    while let Some(start) = rest.find('"') {
        let (between, from_quote) = rest.split_at(start);
        let mut is_escaped = true;
        let is_end = |byte: u8| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        };
        let literal;
        (literal, rest) = from_quote.split_at(from_quote.bytes().position(is_end).unwrap_or(0) + 1);
        changed.push_str(between);
        // The keys of the metadata are the user's own words.
        in_metadata =
            (in_metadata && !between.contains('}')) || (key == "metadata" && between == ":{");
        let is_key = rest.starts_with(':') && !in_metadata;
        if is_key {
            key = literal.trim_matches('"');
        }
        if is_key || FIXED.contains(&key) {
            changed.push_str(literal);
        } else {
            let mut text = serde_json::from_str(literal)?;
            visit(if in_metadata { "value" } else { key }, &mut text);
            changed.push_str(&serde_json::to_string(&text)?);
        }
    }
    Ok(changed + rest)
}

/// Gathers the names to hide, in lower case, each with what will stand for it.
struct Finder {
    secrets: BTreeMap<String, String>,
    hosts: usize,
    home: Regex,
    named_host: Regex,
}

impl Finder {
    fn new() -> Result<Self> {
        Ok(Self {
            secrets: BTreeMap::new(),
            hosts: 0,
            home: Regex::new(r"(?i)[/\\](?:homes?\d*|users)[/\\](?:\w[/\\])?([\w.-]+)")?,
            // `uname -a` in PETSc's older logs, and flopsheet's remark on a crowded host.
            named_host: Regex::new(
                r"^(?:Linux|Darwin|AIX|SunOS|FreeBSD|CYGWIN\S*) (\S+) \d|than cores \(\d+\) on (\S+):",
            )?,
        })
    }

    fn add_user(&mut self, name: &str) {
        if name != "Unknown" && !name.is_empty() {
            self.secrets.entry(name.to_lowercase()).or_insert_with(|| "user".to_owned());
        }
    }

    fn add_host(&mut self, name: &str) {
        let name = name.to_lowercase();
        if name.is_empty() || self.secrets.contains_key(&name) {
            return;
        }
        self.hosts += 1;
        let short = name
            .split('.')
            .next()
            .filter(|short| short.parse::<u8>().is_err() && !short.is_empty());
        for form in short.into_iter().chain([name.as_str()]) {
            self.secrets.entry(form.to_owned()).or_insert_with(|| format!("host{}", self.hosts));
        }
    }

    /// Notes the hosts that a report lists, and the values of settings such as `--user`.
    fn note_places(&mut self, run: &Run) {
        run.about.host.iter().for_each(|host| self.add_host(host));
        run.report
            .iter()
            .flat_map(|report| &report.hosts.listed)
            .for_each(|host| self.add_host(&host.name));
        for setting in run.about.options.iter().flatten().chain(&run.about.metadata) {
            let name = setting.name.to_lowercase();
            let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or_default();
            let values =
                setting.value.split(',').filter(|value| value.starts_with(char::is_alphabetic));
            match last_word {
                "user" | "username" | "login" | "owner" | "author" | "account" => {
                    values.for_each(|value| self.add_user(value))
                }
                "host" | "hosts" | "hostname" | "nodelist" | "node" | "server" | "cluster" => {
                    values.for_each(|value| self.add_host(value))
                }
                _ => {}
            }
        }
    }

    fn note(&mut self, key: &str, text: &str) {
        match key {
            "host" => self.add_host(text),
            "user" => self.add_user(text),
            _ => {}
        }
        let found = |pattern: &Regex| -> Vec<String> {
            let group = |groups: Captures| {
                Some(groups.iter().skip(1).flatten().next()?.as_str().to_owned())
            };
            pattern.captures_iter(text).filter_map(group).collect()
        };
        let (users, hosts) = (found(&self.home), found(&self.named_host));
        users.iter().for_each(|user| self.add_user(user));
        hosts.iter().for_each(|host| self.add_host(host));
    }

    fn into_scrubber(self) -> Result<Scrubber> {
        let mut names: Vec<String> = self.secrets.keys().map(|name| regex::escape(name)).collect();
        names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let build = || {
            RegexBuilder::new(&names.join("|")).case_insensitive(true).size_limit(1 << 28).build()
        };
        Ok(Scrubber {
            names: (!names.is_empty()).then(build).transpose()?,
            secrets: self.secrets,
            absolute: Regex::new(
                r#"(^|[\s=:,("'\[]|-[IL])(?:[A-Za-z]:\\|~[\w.-]*/|\.{0,2}/)[^\s,;)"']+"#,
            )?,
            relative: Regex::new(r#"(-[IL])?[^\s=:,;("']*[/\\][^\s,;:)"']*"#)?,
            address: Regex::new(
                r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?:$|[\s,])",
            )?,
        })
    }
}

struct Scrubber {
    secrets: BTreeMap<String, String>,
    names: Option<Regex>,
    absolute: Regex,
    relative: Regex,
    address: Regex,
}

impl Scrubber {
    /// An argument is one word to its program, so a path in it may hold spaces, and goes to its end.
    fn scrub_settings(&self, run: &mut Run) {
        let to_the_end = |text: &mut String| {
            if let Some(path) = self.relative.find(text).filter(|_| text.contains(' ')) {
                text.truncate(path.end());
            }
        };
        for setting in run.about.options.iter_mut().flatten().chain(&mut run.about.metadata) {
            to_the_end(&mut setting.name);
            to_the_end(&mut setting.value);
            setting.name = self.scrub("value", &setting.name);
        }
        if let Some(info) = run.report.as_mut().map(|report| &mut report.run) {
            info.arguments.iter_mut().chain(info.metadata.values_mut()).for_each(to_the_end);
        }
    }

    fn scrub(&self, key: &str, text: &str) -> String {
        let keep_start = |groups: &Captures| {
            format!("{}{PATH}", groups.get(1).map_or("", |start| start.as_str()))
        };
        let text = match key {
            "program" => text.rsplit(['/', '\\']).next().unwrap_or_default().to_owned(),
            "value" | "arguments" | "example" => {
                let text = self.relative.replace_all(text, keep_start);
                self.address.replace_all(&text, "[address]").into_owned()
            }
            // A slash in a name or a sentence, as in `MIS/Agg` or `./configure`, is seldom a path.
            _ => self
                .absolute
                .replace_all(text, |groups: &Captures| match &groups[0] {
                    whole if whole.ends_with("./configure") => whole.to_owned(),
                    _ => keep_start(groups),
                })
                .into_owned(),
        };
        let Some(names) = &self.names else { return text };
        let hide = |groups: &Captures| {
            let found = groups.get_match();
            let in_word = text[..found.start()].ends_with(char::is_alphabetic)
                || text[found.end()..].starts_with(char::is_alphabetic);
            let stand_in =
                self.secrets.get(&found.as_str().to_lowercase()).map_or("user", String::as_str);
            if in_word { found.as_str() } else { stand_in }.to_owned()
        };
        names.replace_all(&text, hide).into_owned()
    }
}
