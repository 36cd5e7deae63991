//! A place in the program's machine code.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// A function, or a call inside one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The path of the program or library that holds it. Empty for code that is in no file.
    pub library: String,
    /// Tells that file from a later build at the same path. Zero if unknown.
    pub stamp: u32,
    /// Its address in that file. Zero where the other fields say all that is known.
    pub offset: u64,
    /// The function's name as its source has it. Empty if the file has no symbol for it.
    pub function: String,
    /// The path of its source file. Empty unless the library has debug information.
    pub file: String,
    /// Its line there, or zero.
    pub line: u32,
}

/// The starts of the file names of MPI libraries, and of the layers that they talk through.
const MPI_LIBRARIES: [&str; 14] = [
    "libmpi.",
    "libmpi_",
    "libmpich",
    "libmpifort",
    "libmpicxx",
    "libopen-pal",
    "libopen-rte",
    "libmca_",
    "mca_",
    "libpmix",
    "libucp.",
    "libuct.",
    "libfabric.",
    "libpsm2.",
];

/// The starts of the names of MPI's functions, of our wrappers around them, and of the clock of their polls.
const MPI_FUNCTIONS: [&str; 4] = [
    "MPI_",
    "flopsheet::mpi::",
    "flopsheet_probes::record::mpi_call::",
    "flopsheet_probes::record::clock::now_in_order",
];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Location {
    /// The function that stands for all time inside MPI.
    pub const MPI: &str = "MPI";
    /// The function that stands for all time in Python's interpreter.
    pub const PYTHON: &str = "Python interpreter";

    /// The library's file name.
    pub fn library_name(&self) -> &str {
        file_name(&self.library)
    }

    /// The function's name, or else what is known of it, such as `(unnamed in libfftw3.so.3)`.
    pub fn label(&self) -> Cow<'_, str> {
        match (self.function.as_str(), self.library_name()) {
            ("", "") => "(code in no file)".into(),
            ("", library) => format!("(unnamed in {library})").into(),
            (function, _) => function.into(),
        }
    }

    /// The same for a narrow column: a long name loses its template arguments, and then its start.
    pub fn short_label(&self) -> Cow<'_, str> {
        const MOST_CHARACTERS: usize = 44;
        let label = self.label();
        if label.chars().count() <= MOST_CHARACTERS {
            return label;
        }
        let (mut kept, mut depth) = (Vec::new(), 0u32);
        for character in label.chars() {
            depth = depth.saturating_sub((character == '>').into());
            kept.extend((depth == 0).then_some(character));
            depth += u32::from(character == '<');
        }
        let cut = kept.len().saturating_sub(MOST_CHARACTERS);
        kept[cut..].iter_mut().take(if cut > 0 { 3 } else { 0 }).for_each(|start| *start = '.');
        kept.drain(cut..).collect()
    }

    /// Such as `pair.cpp:71`.
    pub fn source(&self) -> Option<String> {
        (self.line > 0).then(|| format!("{}:{}", file_name(&self.file), self.line))
    }

    /// Whether it is part of MPI, or of one of its bindings for C++ or Fortran.
    pub fn is_mpi(&self) -> bool {
        self.function == Self::MPI
            || MPI_FUNCTIONS.iter().any(|start| self.function.starts_with(start))
            || MPI_LIBRARIES.iter().any(|start| self.library_name().starts_with(start))
    }

    /// Whether it is part of Python's interpreter.
    pub fn is_python(&self) -> bool {
        let name = self.library_name();
        let version = name.strip_prefix("lib").unwrap_or(name).strip_prefix("python");
        version.is_some_and(|rest| rest.chars().next().is_none_or(|c| c.is_ascii_digit()))
    }
}

#[test]
fn libraries_are_known_by_their_file_names() {
    let kind = |library: &str| {
        let location = Location { library: library.into(), ..Location::default() };
        (location.is_mpi(), location.is_python())
    };
    for library in ["/lib/libmpi.so.40", "libmpi_mpifh.so", "/o/mca_btl_vader.so", "libmpich.so.12"]
    {
        assert_eq!(kind(library), (true, false), "{library}");
    }
    for library in ["/usr/bin/python3.11", "python", "/c/libpython3.13t.so.1.0"] {
        assert_eq!(kind(library), (false, true), "{library}");
    }
    for library in ["/libmpi.d/app", "libmpir.so", "python_like", "/python3/_umath.so", ""] {
        assert_eq!(kind(library), (false, false), "{library}");
    }
}

#[test]
fn our_wrappers_are_part_of_mpi() {
    let is_mpi =
        |function: &str| Location { function: function.into(), ..Location::default() }.is_mpi();
    assert!(is_mpi("flopsheet::mpi::wrappers::uncounted::_::entered") && is_mpi("MPI_Testany"));
    assert!(!is_mpi("solver::mpi::exchange"));
}
