//! `flopsheet run`: an MPI program that was never instrumented, with the C library preloaded.
//!
//! The program takes this process's place, so its exit status and its signals are its own.

mod library;
mod program;

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};
use flopsheet::Options;

use crate::output;

const EXAMPLES: &str = "\
The library's options go before the program: --log-summary=FILE, --log-trace=FILE, --log-per-rank
and the others. All that follows the program is its own, and so is the exit status.

Examples:
  mpirun -n 4 flopsheet run ./app -its 100
  mpirun -n 4 flopsheet run --log-summary=run.json python3 solver.py";

const OPTIONS_VARIABLE: &str = "FLOPSHEET_OPTIONS";

/// Run an unmodified MPI program, and report each MPI function as an event
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "flopsheet run [OPTIONS] [--log-...] PROGRAM [ARGUMENTS]...")]
pub struct Run {
    /// The libflopsheet.so to preload [default: $FLOPSHEET_LIBRARY, or the installed one]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    #[arg(value_name = "PROGRAM", value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

impl Run {
    /// Runs it. Returns only if the program could not be started.
    pub fn run(self) -> Result<ExitCode> {
        ensure!(cfg!(target_os = "linux"), "`run` needs Linux; link the program with the library");
        let (options, command) = split(&self.words)?;
        let [program, arguments @ ..] = command else { bail!("name a program after the options") };
        let library = library::find(self.library)?;
        program::check_dynamic(program)?;

        let mut line = b"--log-mpi-calls".to_vec();
        for word in options {
            line.push(b' ');
            line.extend(shlex::bytes::try_quote(word.as_bytes())?.iter());
        }
        let error = Command::new(program)
            .args(arguments)
            .env("LD_PRELOAD", put_first(library.into(), ":", "LD_PRELOAD"))
            .env(OPTIONS_VARIABLE, put_first(OsString::from_vec(line), " ", OPTIONS_VARIABLE))
            .env(flopsheet::__private::RUN_VARIABLE, std::process::id().to_string())
            .exec();

        let is_missing = error.kind() == std::io::ErrorKind::NotFound;
        let is_here = is_missing && PathBuf::from(program).is_file() && !program::is_path(program);
        let advice = if is_here { format!("; write ./{}", program.display()) } else { "".into() };
        output::error(&format!("can't run {}: {error}{advice}", program.display()));
        // As a shell does.
        Ok(ExitCode::from(if is_missing { 127 } else { 126 }))
    }
}

/// Our options, and the command after them.
fn split(words: &[OsString]) -> Result<(&[OsString], &[OsString])> {
    let mut end = 0;
    while let Some(word) = words.get(end).filter(|word| word.as_bytes().starts_with(b"-")) {
        if word == "--" {
            return Ok((&words[..end], &words[end + 1..]));
        }
        let is_option = |length: &usize| {
            words.get(end..end + length).is_some_and(|words| Options::parse(words).is_ok())
        };
        // The longer is for a value that is a word of its own, as in `--log-every 60`.
        let has_value = words.get(end + 1).is_some_and(|next| !next.as_bytes().starts_with(b"-"));
        match (1..=1 + usize::from(has_value)).rfind(is_option) {
            Some(length) => end += length,
            None => drop(Options::parse([word])?),
        }
    }
    Ok(words.split_at(end))
}

fn put_first(mut value: OsString, separator: &str, variable: &str) -> OsString {
    if let Some(before) = env::var_os(variable).filter(|before| !before.is_empty()) {
        value.push(separator);
        value.push(before);
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options_in(line: &str) -> Result<(usize, usize)> {
        let words: Vec<_> = line.split(' ').map(OsString::from).collect();
        split(&words).map(|(options, command)| (options.len(), command.len()))
    }

    #[test]
    fn options_end_where_the_program_starts() {
        assert_eq!(options_in("./app --log-summary").unwrap(), (0, 2));
        assert_eq!(options_in("--log-summary ./app x").unwrap(), (1, 2));
        assert_eq!(options_in("--log-every 60 --log-per-rank app").unwrap(), (3, 1));
        assert_eq!(options_in("-log_view :out.txt app").unwrap(), (2, 1));
        assert_eq!(options_in("--log-local -- -odd-name").unwrap(), (1, 1));
    }

    #[test]
    fn a_bad_option_is_named() {
        let error = options_in("--log-sumary ./app").unwrap_err().to_string();
        assert!(error.contains("`--log-sumary` is not one of"), "{error}");
    }
}
