//! Starting a test's program, with a time limit, and looking at what it left.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use flopsheet::Report;
use flopsheet::report::{EventRow, NoticeKind, Stat};
use tempfile::TempDir;

pub const PROGRAM_VARIABLE: &str = "FLOPSHEET_TEST_PROGRAM";
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// The table on standard output, and the JSON for [`Outcome::report`].
pub const SUMMARY: &str = "--log-summary=-,report.json";

pub struct Test {
    pub name: &'static str,
    pub is_program: bool,
}

impl Test {
    pub fn program(&self, program: impl FnOnce()) -> Launch {
        if self.is_program {
            program();
            std::process::exit(0);
        }
        Launch::of([std::env::current_exe().unwrap()]).env(PROGRAM_VARIABLE, self.name)
    }

    /// Runs `program` by the mock clock, and expects it to end well.
    pub fn mocked(&self, program: impl FnOnce()) -> Outcome {
        self.mocked_with(&[], program)
    }

    pub fn mocked_with(&self, options: &[&str], program: impl FnOnce()) -> Outcome {
        let launch = self.program(|| {
            crate::mock::start();
            program();
        });
        launch.args(&[SUMMARY]).args(options).succeed()
    }
}

/// What a test asked its program to do, where one program serves several cases.
pub fn case() -> String {
    std::env::var("CASE").unwrap_or_default()
}

/// Tells the test that the program has reached the point that it waits for.
pub fn say_ready(name: impl std::fmt::Display) {
    fs::write(format!("ready-{name}"), std::process::id().to_string()).unwrap();
}

pub fn sleep(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < TIME_LIMIT, "waited in vain for {what}");
        sleep(2);
    }
}

#[derive(Clone)]
pub struct Launch {
    pub words: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
}

impl Launch {
    pub fn of(words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self { words: words.into_iter().map(Into::into).collect(), variables: Vec::new() }
    }

    pub fn args(&self, words: &[&str]) -> Self {
        let mut launch = self.clone();
        launch.words.extend(words.iter().map(Into::into));
        launch
    }

    pub fn env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut launch = self.clone();
        launch.variables.push((name.to_owned(), value.into()));
        launch
    }

    pub fn case(&self, case: &str) -> Self {
        self.env("CASE", case)
    }

    /// Starts it in a new, empty folder.
    pub fn spawn(&self) -> Running {
        let (folder, streams) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let stream = |name| File::create(streams.path().join(name)).unwrap();
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&folder).process_group(0);
        command
            .env_remove("FLOPSHEET_OPTIONS")
            .env_remove("RUST_BACKTRACE")
            .envs(self.variables.clone());
        // A shell's background job ignores SIGINT, and a test must not depend on how it was started.
        let prepare = || unsafe {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            Ok(())
        };
        let child = unsafe { command.pre_exec(prepare) }
            .stdin(Stdio::null())
            .stdout(stream("out"))
            .stderr(stream("err"))
            .spawn();
        Running { child: Reaped(child.unwrap()), folder, streams }
    }

    pub fn run(&self) -> Outcome {
        self.spawn().wait()
    }

    #[track_caller]
    pub fn succeed(&self) -> Outcome {
        let outcome = self.run();
        assert!(
            outcome.status.success(),
            "{}\n{}\n{}",
            outcome.status,
            outcome.stdout,
            outcome.stderr
        );
        outcome
    }
}

/// Ends the process if a test fails while it runs. A launcher needs SIGTERM to end its ranks.
struct Reaped(Child);

impl Drop for Reaped {
    fn drop(&mut self) {
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            if self.0.try_wait().is_ok_and(|status| status.is_none()) {
                unsafe { libc::kill(-(self.0.id() as i32), signal) };
                sleep(3000);
            }
        }
    }
}

pub struct Running {
    child: Reaped,
    pub folder: TempDir,
    streams: TempDir,
}

impl Running {
    /// Waits for [`say_ready`], and gives the id of the process that said it.
    pub fn ready(&self, name: impl std::fmt::Display) -> i32 {
        let process = || {
            fs::read_to_string(self.folder.path().join(format!("ready-{name}"))).ok()?.parse().ok()
        };
        wait_until("the program to be ready", || process().is_some());
        process().unwrap()
    }

    pub fn signal(self, signal: i32) -> Outcome {
        unsafe { libc::kill(self.child.0.id() as i32, signal) };
        self.wait()
    }

    pub fn wait(mut self) -> Outcome {
        wait_until("the program to end", || self.child.0.try_wait().unwrap().is_some());
        let text = |name| {
            String::from_utf8_lossy(&fs::read(self.streams.path().join(name)).unwrap()).into_owned()
        };
        Outcome {
            status: self.child.0.wait().unwrap(),
            stdout: text("out"),
            stderr: text("err"),
            folder: self.folder,
        }
    }
}

pub fn ranks_folder(folder: &Path) -> Option<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "ranks")).collect();
    assert!(folders.len() <= 1, "{folders:?}");
    folders.pop()
}

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub folder: TempDir,
}

impl Outcome {
    #[track_caller]
    pub fn file(&self, name: &str) -> String {
        let text = fs::read_to_string(self.folder.path().join(name));
        text.unwrap_or_else(|_| panic!("no {name} among {:?}\n{}", self.files(), self.stderr))
    }

    /// Sorted, and without the marks of [`say_ready`].
    pub fn files(&self) -> Vec<String> {
        let names = fs::read_dir(&self.folder)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with("ready-")).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        self.report_in("report.json")
    }

    #[track_caller]
    pub fn report_in(&self, file: &str) -> Report {
        Report::from_json(&self.file(file)).unwrap()
    }

    /// The report from the `.ranks` folder.
    #[track_caller]
    pub fn saved(&self) -> Report {
        let folder = ranks_folder(self.folder.path())
            .unwrap_or_else(|| panic!("no snapshots\n{}", self.stderr));
        Report::from_ranks_folder(folder).unwrap()
    }

    #[track_caller]
    pub fn event(&self, stage: &str, event: &str) -> EventRow<Stat> {
        self.report()
            .event(stage, event)
            .unwrap_or_else(|| panic!("no {event} in {stage}\n{}", self.stdout))
            .clone()
    }

    /// The greatest count, time and flops of an event.
    #[track_caller]
    pub fn figures(&self, stage: &str, event: &str) -> [f64; 3] {
        let row = self.event(stage, event);
        [row.count.max, row.work.time.max, row.work.flops.max]
    }

    pub fn notices(&self) -> Vec<(NoticeKind, u64)> {
        self.report().notices.iter().map(|notice| (notice.kind, notice.count)).collect()
    }

    /// The lines of the printed section whose title starts so, with single spaces between fields.
    #[track_caller]
    pub fn section(&self, title: &str) -> Vec<String> {
        let lines = self.stdout.lines().skip_while(|line| !line.starts_with(title)).skip(1);
        let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).map(single_spaced).collect();
        assert!(!lines.is_empty(), "no {title}\n{}", self.stdout);
        lines
    }

    /// The printed lines that start so, with single spaces between fields.
    pub fn rows(&self, start: &str) -> Vec<String> {
        self.stdout.lines().filter(|line| line.starts_with(start)).map(single_spaced).collect()
    }
}

fn single_spaced(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// What a test stops with where the machine lacks something.
pub struct Lacking(pub &'static str);

/// Ends the test as ignored, unless it has what it needs.
pub fn needs(what: &'static str, is_there: bool) {
    if !is_there {
        std::panic::resume_unwind(Box::new(Lacking(what)));
    }
}
