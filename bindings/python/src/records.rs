//! Runs as Python's values, read by the tool's own reader.

use std::io;
use std::path::PathBuf;

use flopsheet_cli::run::Run;
use flopsheet_cli::show::{self, Format};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

/// The fields of `flopsheet.Records`.
#[derive(IntoPyObject)]
pub struct Loaded(Vec<Py<PyDict>>, Runs);

/// What was read, kept for the forms that are made only when asked for.
#[pyclass(frozen, module = "flopsheet._native")]
pub struct Runs(Vec<Run>);

#[pymethods]
impl Runs {
    fn text(&self) -> PyResult<String> {
        let text = show::render(&self.0, Format::Text, None).map_err(raised)?;
        Ok(anstream::adapter::strip_str(&text).to_string())
    }

    fn json(&self) -> PyResult<String> {
        show::render(&self.0, Format::Json, None).map_err(raised)
    }

    /// What could not be read.
    fn notes(&self) -> Vec<String> {
        let notes = self.0.iter().flat_map(|run| run.notes.iter().map(move |note| (run, note)));
        notes.map(|(run, note)| format!("{}: {note}", run.origin.label)).collect()
    }
}

impl Loaded {
    /// A record for each event in each stage, with the columns of the tool's CSV.
    pub fn new(py: Python, runs: Vec<Run>) -> PyResult<Self> {
        let columns = show::columns(&runs);
        let keys: Vec<_> = columns.iter().map(|column| PyString::intern(py, column.0)).collect();
        let mut records = Vec::new();
        for run in &runs {
            let label = PyString::new(py, &run.origin.label);
            for (stage, event) in run.events() {
                let record = PyDict::new(py);
                record.set_item(intern!(py, "run"), &label)?;
                record.set_item(intern!(py, "ranks"), run.ranks)?;
                record.set_item(intern!(py, "stage"), &stage.name)?;
                record.set_item(intern!(py, "event"), &event.name)?;
                for (key, (_, figure)) in keys.iter().zip(&columns) {
                    // A column of nothing but `None` would not be numbers to pandas.
                    record.set_item(key, figure(event).unwrap_or(f64::NAN))?;
                }
                records.push(record.unbind());
            }
        }
        Ok(Self(records, Runs(runs)))
    }
}

/// A file that can't be read gives the `OSError` of its cause, and a wrong one a `ValueError`.
fn raised(error: anyhow::Error) -> PyErr {
    let text = format!("{error:#}");
    match error.downcast_ref::<io::Error>().filter(|cause| cause.raw_os_error().is_some()) {
        Some(cause) => io::Error::new(cause.kind(), text).into(),
        None => PyValueError::new_err(text),
    }
}

#[pyfunction]
pub fn load(py: Python, paths: Vec<PathBuf>) -> PyResult<Loaded> {
    let read = || flopsheet_cli::input::Reader::default().read_each(&paths);
    let runs = py.detach(|| flopsheet::__private::with_earlier_files(read));
    Loaded::new(py, runs.map_err(raised)?.into_iter().flatten().collect())
}
