//! The table as text, PETSc's and our own, after whatever mail and launchers did to it.

mod count;
mod figures;
mod head;
mod lines;
mod own;
mod parser;
mod row;
mod summary;
mod trailer;

pub use lines::{plain, without_known_prefix};
pub use own::END;

use anyhow::Result;

use crate::run::Run;

/// Whether this is the line that opens a table.
pub fn is_banner(line: &str) -> bool {
    let is_petsc =
        figures::split_at_words(line, "Performance Summary:").is_some_and(|(before, _)| {
            // Mail may have left the first word on the line above.
            before.trim_end().ends_with("PETSc") || without_known_prefix(before).trim().is_empty()
        });
    (is_petsc || own::banner(line).is_some()) && !row::looks_like_row(line)
}

/// The warnings above the totals in `text`, which flopsheet has just written.
pub fn warnings_in_header(text: &str) -> Vec<String> {
    let numbered: Vec<_> = (1..).zip(text.lines().map(str::to_owned)).collect();
    let mut run = Run::default();
    own::header(&mut run, &lines::unprefixed(&numbered));
    run.warnings
}

/// The runs in these numbered lines, none of which is blank and only the first a banner.
pub fn runs(numbered: &[(u64, String)]) -> Result<Vec<Run>> {
    let decoded = lines::decoded(numbered);
    let lines = lines::unprefixed(decoded.as_deref().unwrap_or(numbered));
    let runs = parser::runs(&lines)?;
    let notes = |runs: &[Run]| runs.iter().map(|run| run.notes.len()).sum::<usize>();
    // Mail breaks lines between words, and a terminal at a column. The figures tell which it was.
    if let Some(rejoined) = lines::rejoined_at_column(&lines) {
        let other = parser::runs(&rejoined)?;
        let rows = |runs: &[Run]| runs.iter().flat_map(Run::events).count();
        // Figures that were apart don't make a row once they are joined, so another clean reading is the right one.
        let differs = !other
            .iter()
            .flat_map(Run::events)
            .map(|row| row.1)
            .eq(runs.iter().flat_map(Run::events).map(|row| row.1));
        if notes(&other) < notes(&runs) + usize::from(differs) && rows(&other) >= rows(&runs) {
            return Ok(other);
        }
    }
    Ok(runs)
}
