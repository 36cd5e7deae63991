//! The call tree as a flame graph, callers above what they call. The page's script zooms it.

use crate::html::svg::{Anchor, Canvas, Ink, Plot, escape, fit};
use crate::nesting::{Nesting, Row};
use crate::output::number::{count, percent, seconds};
use crate::output::safe;
use crate::run::{Call, Run, depth_first};

const FRAME_HEIGHT: f64 = 22.0;
const MOST_FRAMES: usize = 4000;
const MOST_DEPTH: usize = 48;
/// Of a flat table's stage, only so many events are placed.
const MOST_PLACED: usize = 64;
/// Light enough for dark text on either background. The first is the stages'.
const TINTS: [&str; 6] = ["#cdd5e0", "#9fd0f0", "#f6c77b", "#9cd9c2", "#e8b9d3", "#f3b08a"];

/// `None` where the run has no time to draw.
pub fn plot(run: &Run) -> Option<Plot> {
    match &run.calls[..] {
        [] => draw(&estimated_calls(run), "Flame graph, estimated from the flat table"),
        calls => draw(calls, "Flame graph"),
    }
}

/// Each event goes whole under the innermost event that holds it and still has room for it.
fn estimated_calls(run: &Run) -> Vec<Call> {
    let nesting = Nesting::new(run);
    let mut calls = Vec::new();
    for stage in &run.stages {
        let Some(time) = stage.work.time.mean else { continue };
        let root = calls.len();
        calls.push(Call {
            name: stage.name.clone(),
            is_stage: true,
            time,
            self_time: time,
            ..Call::default()
        });
        let mut events: Vec<_> = stage
            .events
            .iter()
            .filter_map(|event| Some((event, run.mean_time(stage, event)?)))
            .collect();
        let longest = |event: &crate::run::Event| event.work.time.largest().unwrap_or(0.0);
        events.sort_by(|a, b| b.1.total_cmp(&a.1).then(longest(b.0).total_cmp(&longest(a.0))));
        let mut placed: Vec<(Row, usize)> = Vec::new();
        for (event, mean) in events.into_iter().take(MOST_PLACED) {
            // Mean times come from whole percentages, so they may be out by one.
            let has_room =
                |&at: &usize| calls[at].self_time + (0.01 * time).min(0.2 * mean) >= mean;
            let holders: Vec<_> = placed
                .iter()
                .rev()
                .filter(|outer| nesting.contains(outer.0, (stage, event)))
                .map(|outer| outer.1)
                .collect();
            let parent = if holders.is_empty() {
                Some(root).filter(has_room)
            } else {
                holders.into_iter().find(has_room)
            };
            let Some(parent) = parent else { continue };
            let time = mean.min(calls[parent].self_time);
            calls[parent].self_time -= time;
            placed.push(((stage, event), calls.len()));
            let (name, count) = (event.name.clone(), event.work.count.max);
            calls.push(Call {
                parent: Some(parent),
                name,
                is_stage: false,
                count,
                time,
                self_time: time,
            });
        }
    }
    calls
}

fn draw(calls: &[Call], title: &str) -> Option<Plot> {
    let whole: f64 =
        calls.iter().filter(|call| call.parent.is_none()).map(|call| call.time.max(0.0)).sum();
    if !whole.is_normal() {
        return None;
    }
    let mut times: Vec<_> = calls.iter().map(|call| call.time).collect();
    times.sort_by(|a, b| b.total_cmp(a));
    let least = times.get(MOST_FRAMES).copied().unwrap_or(0.0).max(1e-6 * whole);

    let mut canvas = Canvas::new(Canvas::WIDE);
    // For each call drawn, the shares of the whole at which its next child starts and it ends.
    let mut room: Vec<Option<(f64, f64)>> = vec![None; calls.len()];
    let (mut top_room, mut deepest) = (Some((0.0, 1.0)), 0);
    for (at, depth) in depth_first(calls) {
        let call = &calls[at];
        let outer = call.parent.map_or(&mut top_room, |parent| &mut room[parent]);
        let Some((next, end)) = outer.as_mut().filter(|_| call.time > least && depth < MOST_DEPTH)
        else {
            continue;
        };
        let (start, share) = (*next, (call.time / whole).min(*end - *next).max(0.0));
        *next += share;
        room[at] = Some((start, start + share));
        deepest = deepest.max(depth);

        let name = safe::name(&call.name);
        let calls = call.count.map(|calls| format!(", {} calls", count(calls))).unwrap_or_default();
        let tip = format!(
            "{name}: {} ({}), {} of its own{calls}",
            seconds(call.time),
            percent(call.time / whole),
            seconds(call.self_time)
        );
        let hash =
            call.name.bytes().fold(0_usize, |hash, byte| (hash * 31 + usize::from(byte)) % 1009);
        let fill = TINTS[if call.is_stage { 0 } else { 1 + hash % (TINTS.len() - 1) }];
        let (x, y, width) =
            (start * Canvas::WIDE, depth as f64 * FRAME_HEIGHT, share * Canvas::WIDE);
        canvas.push(format_args!(
            r##"<g class="frame" data-start="{start:.9}" data-share="{share:.9}" data-depth="{depth}" data-name="{}"><title>{}</title><rect x="{x:.2}" y="{y}" width="{:.2}" height="{}" rx="2" fill="{fill}"/><text x="{:.2}" y="{}" fill="#1c2330">{}</text></g>"##,
            escape(&name),
            escape(&tip),
            (width - 1.0).max(width / 2.0),
            FRAME_HEIGHT - 1.0,
            x + 5.0,
            y + 15.0,
            escape(&fit(&name, width - 8.0)),
        ));
    }
    let bottom = (deepest + 1) as f64 * FRAME_HEIGHT;
    let label = format!("Width is mean time over ranks; all of it is {}", seconds(whole));
    canvas.push(format_args!(r#"<g class="span">"#));
    canvas.text((Canvas::WIDE / 2.0, bottom + 14.0), Anchor::Middle, Ink::Muted, &label);
    canvas.push(format_args!("</g>"));
    Some(canvas.finish(bottom + 26.0, "flame", title))
}
