//! Makes one run: fills in the command, starts it, and finds its report.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Instant, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};

use super::journal::Identity;
use super::plan::{Case, Grid};
use crate::input::{self, NoLog};
use crate::output::number::plural;

const OPTIONS: &str = "FLOPSHEET_OPTIONS";

/// A finished run.
pub struct Outcome {
    /// From the launcher's start to its end.
    pub seconds: f64,
    /// The file in the sweep's folder that holds its report or log, if one does.
    pub report: Option<String>,
}

/// The launcher and the command, with their placeholders.
pub struct Launch {
    words: Vec<String>,
    /// How many of the words are the launcher's.
    launcher_words: usize,
    folder: PathBuf,
}

fn mentions(words: &[String], placeholder: &str) -> bool {
    words.iter().any(|word| word.contains(placeholder))
}

impl Launch {
    pub fn new(
        launcher: Option<&str>,
        command: &[String],
        grid: &Grid,
        folder: &Path,
    ) -> Result<Self> {
        let needs_one = !grid.ranks.is_empty() && !mentions(command, "{ranks}");
        let launcher = launcher.unwrap_or(if needs_one { "mpirun" } else { "" });
        let mut words = shlex::split(launcher).context("`--launcher` has an unclosed quote")?;
        if words == ["none"] {
            words.clear();
        }
        if needs_one && !words.is_empty() && !mentions(&words, "{ranks}") {
            words.extend(["-n", "{ranks}"].map(str::to_owned));
        }
        let launcher_words = words.len();
        words.extend_from_slice(command);
        ensure!(
            grid.ranks.is_empty() || mentions(&words, "{ranks}"),
            "nothing would get the rank count; give a launcher, or put {{ranks}} in the command"
        );
        ensure!(
            grid.sizes.is_empty() || mentions(&words, "{size}"),
            "nothing would get the size; put {{size}} in the command"
        );
        for (placeholder, option, given) in [
            ("{size}", "--sizes", !grid.sizes.is_empty()),
            ("{threads}", "--threads", !grid.threads.is_empty()),
        ] {
            ensure!(
                given || !mentions(&words, placeholder),
                "the command has {placeholder}, so give `{option}`"
            );
        }
        // Ranks may start in another folder.
        let folder = std::path::absolute(folder)?;
        ensure!(
            folder.to_str().is_some_and(|path| !path.contains(',')),
            "`--log-summary` can't take the path {}; choose an `--output` in plain text with no comma",
            folder.display()
        );
        Ok(Self { words, launcher_words, folder })
    }

    /// What must stay the same for runs to belong to one study.
    pub fn identity(&self, grid: &Grid) -> Identity {
        let stamp = |word: &String| {
            let about = fs::metadata(word).ok().filter(is_program)?;
            let changed = about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some((word.clone(), changed.as_nanos().to_string()))
        };
        let programs = self.words[self.launcher_words..].iter().filter_map(stamp).collect();
        Identity { command: self.words.clone(), dimensions: grid.dimensions, programs }
    }

    fn file(&self, case: &Case, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", case.name()))
    }

    fn filled(&self, case: &Case) -> Vec<String> {
        let values = [
            ("{ranks}", case.ranks.to_string()),
            ("{threads}", case.threads.unwrap_or(1).to_string()),
            ("{size}", case.argument.unwrap_or(0.0).to_string()),
            ("{repeat}", case.repeat.to_string()),
            ("{report}", self.file(case, "json").display().to_string()),
        ];
        let fill = |word: &String| {
            values.iter().fold(word.clone(), |word, (name, value)| word.replace(name, value))
        };
        self.words.iter().map(fill).collect()
    }

    /// The command of `case`, quoted for a shell.
    pub fn shown(&self, case: &Case) -> String {
        // Arguments can't hold the NUL that is the only thing refused.
        shlex::try_join(self.filled(case).iter().map(String::as_str)).unwrap_or_default()
    }

    pub fn run(&self, case: &Case) -> Result<Outcome> {
        let (report, output) = (self.file(case, "json"), self.file(case, "out"));
        if report.exists() {
            // An interrupted run left it.
            fs::remove_file(&report)?;
        }
        let words = self.filled(case);
        let log =
            File::create(&output).with_context(|| format!("can't write {}", output.display()))?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        if !mentions(&self.words, "{report}") {
            let ours =
                shlex::try_quote(&format!("--log-summary={}", report.display()))?.into_owned();
            command.env(
                OPTIONS,
                format!("{} {ours}", std::env::var(OPTIONS).unwrap_or_default()).trim(),
            );
        }
        if let Some(threads) = case.threads {
            command.envs(
                ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"].map(|name| (name, threads.to_string())),
            );
        }
        let start = Instant::now();
        let status = command.status().with_context(|| format!("can't start `{}`", words[0]))?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(
            status.success(),
            "`{}` failed ({status}). The end of {}:\n{}",
            self.shown(case),
            output.display(),
            tail(&output)?
        );

        let path = if report.exists() { report } else { output };
        let run = match input::read(&path) {
            Err(error) if error.is::<NoLog>() => None,
            runs => runs?.pop(),
        };
        if let Some(ranks) = run.as_ref().and_then(|run| run.ranks) {
            ensure!(
                ranks == case.ranks,
                "`{}` was to run on {}, but reports {ranks}. Was the program built with MPI, and is this its own MPI's launcher?",
                self.shown(case),
                plural(case.ranks as usize, "rank")
            );
        }
        let report = run.and(path.file_name()).map(|name| name.to_string_lossy().into_owned());
        Ok(Outcome { seconds, report })
    }
}

fn is_program(about: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return about.is_file() && std::os::unix::fs::MetadataExt::mode(about) & 0o111 != 0;
    #[cfg(not(unix))]
    about.is_file()
}

/// The last lines of a file.
fn tail(path: &Path) -> Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(2000)))?;
    let mut bytes = Vec::new();
    file.take(2000).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().map(|line| format!("  {line}")).collect();
    Ok(lines[lines.len().saturating_sub(12)..].join("\n"))
}
