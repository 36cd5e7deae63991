//! Knowing a column by its heading.

use crate::study::quantity::time_unit;

/// What people put around the name of a thing that is counted, as in `# of MPI ranks` or `nthreads`.
const COUNTING: [&str; 11] =
    ["number", "num", "no", "nr", "n", "of", "count", "total", "mpi", "omp", "openmp"];

/// A column that a table may have.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    names: &'static str,
    is_count: bool,
}

impl Column {
    /// `names` are what it may be headed, each in lower case and as one word, the preferred first.
    pub const fn named(names: &'static str) -> Self {
        Self { names, is_count: false }
    }

    /// The same for a count, whose name may stand among words that say so.
    pub const fn counting(names: &'static str) -> Self {
        Self { names, is_count: true }
    }

    /// Its preferred name.
    pub fn name(&self) -> &str {
        self.names.split(' ').next().unwrap_or_default()
    }

    /// How well a heading names it, 0 being the best. `None` if it doesn't.
    pub fn distance(&self, cell: &str) -> Option<usize> {
        let typed = heading(cell).0;
        let distance = |(at, name): (usize, &str)| {
            let around = typed.split_once(name).filter(|_| self.is_count && name.len() > 2);
            let counts =
                around.is_some_and(|(before, after)| says_count(before) && says_count(after));
            (typed == name || counts).then_some(2 * at + usize::from(typed != name))
        };
        self.names.split(' ').enumerate().find_map(distance)
    }
}

fn says_count(words: &str) -> bool {
    let after = |word: &&str| words.strip_prefix(word).is_some_and(says_count);
    words.is_empty() || (words.len() < 32 && COUNTING.iter().any(after))
}

/// A heading's name, in lower case and as one word, and the unit in `Time (ms)` or `time_ms`.
pub fn heading(cell: &str) -> (String, &str) {
    // `Size (per rank)` is another quantity, not the size in some unit.
    let is_unit = |(_, unit): &(&str, &str)| {
        !unit.contains('/') && !unit.to_lowercase().split(' ').any(|word| word == "per")
    };
    let is_time = |(_, unit): &(&str, &str)| time_unit(unit).is_some();
    let (name, unit) = (cell.split_once(['(', '[']).filter(is_unit))
        .or_else(|| cell.rsplit_once(['_', ' ', '/']).filter(is_time))
        .unwrap_or((cell, ""));
    let name = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    (name, unit.trim_end_matches([')', ']']).trim())
}
