//! Python's strings as the report's text.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::PyString;

/// A file's name may hold surrogates, which are no text. Escaped, such names stay distinct.
pub fn text<'a>(string: &'a Bound<PyString>) -> PyResult<Cow<'a, str>> {
    string.to_cow().or_else(|_| {
        let bytes = string.call_method1("encode", ("utf-8", "backslashreplace"))?;
        bytes.call_method0("decode")?.extract().map(Cow::Owned)
    })
}
