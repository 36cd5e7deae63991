//! What was run, and where its figures were read.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The kinds of input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// flopsheet's JSON, or a `.ranks` folder.
    Report,
    /// flopsheet's table.
    FlopsheetText,
    /// PETSc's table.
    PetscText,
    /// Rows of a table, without its header.
    #[default]
    Excerpt,
    /// PETSc's `ascii_csv`.
    PetscCsv,
    /// Folded stacks.
    Folded,
}

/// Where a run was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The input's name, with `#2` where it holds several runs.
    pub label: String,
    /// The file or `.ranks` folder. `None` for standard input.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// What kind of input it was.
    pub source: Source,
    /// The first and the last line of the log in the input, counted from 1.
    pub lines: Option<(u64, u64)>,
    /// What [`Reader::pattern`](crate::input::Reader::pattern) caught in this run's job output, in
    /// order: all since the log before it and, for an input's last log, what follows too.
    #[serde(skip)]
    pub matches: Vec<String>,
}

/// The program, its options and its build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// What tells this run from every other, where flopsheet recorded it.
    pub id: Option<String>,
    /// The program's path.
    pub program: Option<String>,
    /// The host of rank 0.
    pub host: Option<String>,
    /// Who ran it.
    pub user: Option<String>,
    /// When, in the source's words.
    pub date: Option<String>,
    /// The profiler and its version.
    pub version: Option<String>,
    /// Threads on a rank.
    pub threads: Option<u32>,
    /// Whether the build was for debugging.
    pub debug_build: Option<bool>,
    /// From `set_problem_size`.
    pub problem_size: Option<f64>,
    /// The program's arguments, where the source has them as they were given.
    pub arguments: Option<Vec<String>>,
    /// The options, named with their dashes. `None` where the source doesn't list them.
    pub options: Option<Vec<Setting>>,
    /// Compilers, configure options, libraries and the machine.
    pub build: Vec<Setting>,
    /// From `set_metadata`.
    pub metadata: Vec<Setting>,
}

impl About {
    /// Whether flopsheet measured the run. `show` writes PETSc's logs in our layout too.
    pub(crate) fn is_ours(&self) -> bool {
        self.version.as_ref().is_some_and(|version| version.starts_with("flopsheet"))
    }

    /// Takes the options from a command's arguments: `-name value`, `--name=value`, and bare words.
    pub(crate) fn set_arguments(&mut self, arguments: &[String]) {
        let is_name =
            |word: &str| word.starts_with('-') && word.len() > 1 && word.parse::<f64>().is_err();
        let mut options: Vec<Setting> = Vec::new();
        let mut wants_value = false;
        for word in arguments {
            match (word.split_once('='), options.last_mut()) {
                (Some((name, value)), _) if is_name(word) => {
                    options.push(Setting::new(name, value))
                }
                (_, Some(last)) if wants_value && !is_name(word) => last.value.clone_from(word),
                _ => options.push(Setting::new(word, "")),
            }
            wants_value = is_name(word) && !word.contains('=') && word != "--log-summary";
        }
        (self.arguments, self.options) = (Some(arguments.to_vec()), Some(options));
    }

    /// The value of the option `name`, given with or without its dashes.
    pub fn option(&self, name: &str) -> Option<&str> {
        let name = name.trim_start_matches('-');
        let mut options = self.options.iter().flatten().rev();
        options.find(|option| option.name.trim_start_matches('-') == name).map(|o| &*o.value)
    }
}

/// A name and its value, which may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// The name.
    pub name: String,
    /// The value.
    pub value: String,
}

impl Setting {
    pub(crate) fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

/// Measured costs, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Latency {
    /// One read of the clock.
    pub clock: Option<f64>,
    /// An event's begin and end.
    pub probe: Option<f64>,
    /// A barrier over all ranks.
    pub barrier: Option<f64>,
    /// An empty message, one way.
    pub empty_message: Option<f64>,
}

/// Something in the input that could not be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// The line, counted from 1. `None` for what is wrong with a folder.
    pub line: Option<u64>,
    /// What was wrong, and what became of it.
    pub text: String,
}

impl Note {
    pub(crate) fn at(line: u64, text: impl Into<String>) -> Self {
        Self { line: Some(line), text: text.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}
