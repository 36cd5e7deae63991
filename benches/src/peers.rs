//! A begin and an end in other Rust profilers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};

use crate::timing::{print_beside_floor, repeat};

/// The least that a `tracing` layer must do to time spans.
struct Timing(AtomicU64);

impl<S: tracing::Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Timing {
    fn on_new_span(&self, _: &Attributes, id: &Id, context: Context<S>) {
        context.span(id).unwrap().extensions_mut().insert(Instant::now());
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let time = context.span(&id).unwrap().extensions().get::<Instant>().unwrap().elapsed();
        self.0.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}

pub fn events(_: &[String]) {
    crate::probes::start("on");
    print_beside_floor("flopsheet", || repeat(|| flopsheet::log_event!("Event", {})));

    print_beside_floor("firestorm", || {
        firestorm::clear();
        repeat(|| {
            firestorm::profile_section!(event);
        });
    });

    puffin::set_scopes_on(true);
    print_beside_floor("puffin", || {
        puffin::GlobalProfiler::lock().new_frame();
        puffin::profile_scope!("Batch"); // Inside a scope it reports once, not for every event.
        repeat(|| {
            puffin::profile_scope!("Event");
        });
    });

    let spans = || repeat(|| tracing::info_span!("Event").in_scope(|| {}));
    let timing = Registry::default().with(Timing(AtomicU64::new(0)));
    tracing::subscriber::with_default(timing, || print_beside_floor("tracing", spans));
    let ours = Registry::default().with(flopsheet::TracingLayer);
    tracing::subscriber::with_default(ours, || print_beside_floor("layer", spans));
}
