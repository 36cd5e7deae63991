//! `scale`, `sweep`, `machine` and `model`, and the formulas under them.

mod fits;
mod formulas;
mod machine;
mod model;
mod support;
