//! Progress bars for long work.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::safe;

/// A bar on standard error for `steps` steps. It shows only on a terminal, and clears itself.
pub fn progress(steps: u64, message: &str) -> ProgressBar {
    bar(Some(steps), message, "{msg} {wide_bar} {pos}/{len} {eta}")
}

/// The same for bytes, of which there may be an unknown number.
pub fn progress_bytes(bytes: Option<u64>, message: &str) -> ProgressBar {
    match bytes {
        Some(_) => bar(bytes, message, "{msg} {wide_bar} {bytes}/{total_bytes} {eta}"),
        None => bar(bytes, message, "{msg} {spinner} {bytes}"),
    }
}

fn bar(length: Option<u64>, message: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates here are valid");
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(safe::terminal(message).into_owned())
        .with_finish(ProgressFinish::AndClear)
}
