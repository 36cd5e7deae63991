//! The metrics that the system counts for us, and that the recorder shares out among the stages.
//!
//! A further one needs its definition in the report, and a line in [`METERS`].

use flopsheet_probes::record::meters::{self, Ledger, MeterKind, Reading, Share};
use flopsheet_probes::record::names::Name;

use crate::os::counts::{self, Busy};
use crate::os::{self, main_thread};
use crate::report::{Metric, Metrics};

struct Meter {
    metric: Metric,
    kind: MeterKind,
    /// Gives the count so far, if the system tells it. It runs on a thread with descriptors of its own.
    read: fn() -> Result<Option<u64>, Busy>,
}

const METERS: [Meter; 3] = [
    Meter {
        metric: Metric::CoreWait,
        kind: MeterKind::MainThreadTime,
        read: || Ok(main_thread::run_queue_delay()),
    },
    Meter { metric: Metric::BytesRead, kind: MeterKind::ProcessAmount, read: counts::bytes_read },
    Meter {
        metric: Metric::BytesWritten,
        kind: MeterKind::ProcessAmount,
        read: counts::bytes_written,
    },
];

/// A figure is unknown if it may be wrong by more than this share: of itself, or for a time, of its row's.
const MOST_DOUBT: f64 = 0.02;

pub(super) fn read(readings: &mut Vec<Reading>) -> bool {
    let Some(counts) = os::with_own_descriptors(|| METERS.map(|meter| (meter.read)())) else {
        return false;
    };
    let reading = |(meter, count): (Meter, Result<_, Busy>)| {
        Some(Reading { kind: meter.kind, count: count.ok()? })
    };
    readings.extend(METERS.into_iter().zip(counts).map_while(reading));
    readings.len() == METERS.len()
}

/// What the meters have counted up to some moment.
pub(crate) struct Metered(Option<Ledger>);

impl Metered {
    pub const NOTHING: Self = Self(None);

    pub fn up_to_now() -> Self {
        Self(meters::shares())
    }

    /// Those that are known of a stage, or else of the whole run. It took `seconds`.
    pub fn metrics(&self, stage: Option<&Name>, seconds: f64) -> Metrics<f64> {
        let mut metrics = Metrics::default();
        for (at, meter) in METERS.iter().enumerate() {
            let share = self.0.as_ref().and_then(|ledger| ledger.share(stage, at));
            let Some(Share { count, doubt }) = share else { continue };
            let (figure, doubt, whole) = match meter.kind {
                MeterKind::ProcessAmount => (count as f64, doubt as f64, count as f64),
                MeterKind::MainThreadTime => {
                    (seconds.min(1e-9 * count as f64), 1e-9 * doubt as f64, seconds)
                }
            };
            if doubt <= MOST_DOUBT * whole {
                metrics.set(meter.metric, figure);
            }
        }
        metrics
    }
}
