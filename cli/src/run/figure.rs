//! A figure over ranks, of which a source may hold only some parts.

use serde::{Deserialize, Serialize};

/// One figure over ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The greatest on any rank.
    pub max: Option<f64>,
    /// `max / min`: infinite where some rank had none, and zero where all had none.
    #[serde(with = "ratio")]
    pub ratio: Option<f64>,
    /// The mean over ranks.
    pub mean: Option<f64>,
    /// The sum over ranks.
    pub sum: Option<f64>,
}

impl Figure {
    /// A figure as a table prints it. PETSc's ratio of `0.0`, some rank had none, becomes infinite.
    pub(crate) fn printed(max: Option<f64>, ratio: Option<f64>) -> Self {
        let some_had_none = ratio == Some(0.0) && max.is_some_and(|max| max > 0.0);
        let ratio = if some_had_none { Some(f64::INFINITY) } else { ratio };
        Self { max, ratio, ..Self::default() }
    }

    /// A figure known in full, over `ranks` ranks.
    pub(crate) fn exact(stat: &flopsheet::report::Stat, ranks: u32) -> Self {
        let mean = stat.sum / f64::from(ranks.max(1));
        let (max, ratio) = (Some(stat.max), Some(stat.ratio()));
        Self { max, ratio, mean: Some(mean), sum: Some(stat.sum) }
    }

    /// The least on any rank, to the digits of the ratio.
    pub fn min(&self) -> Option<f64> {
        let (max, ratio) = self.max.zip(self.ratio)?;
        Some(if ratio > 0.0 { max / ratio } else { 0.0 })
    }

    /// The maximum or, where the source lacks it, the mean.
    pub fn largest(&self) -> Option<f64> {
        self.max.or(self.mean)
    }
}

/// JSON has no infinity, so an infinite ratio is the string `"inf"` there.
mod ratio {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    enum Infinite {
        #[serde(rename = "inf")]
        Inf,
    }

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Ratio {
        Finite(f64),
        Infinite(Infinite),
    }

    pub fn serialize<S: Serializer>(ratio: &Option<f64>, to: S) -> Result<S::Ok, S::Error> {
        let wrap = |ratio: f64| match ratio.is_infinite() {
            true => Ratio::Infinite(Infinite::Inf),
            false => Ratio::Finite(ratio),
        };
        ratio.map(wrap).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<f64>, D::Error> {
        Ok(Option::deserialize(from)?.map(|ratio| match ratio {
            Ratio::Finite(ratio) => ratio,
            Ratio::Infinite(_) => f64::INFINITY,
        }))
    }
}
