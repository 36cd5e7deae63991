//! The page of a comparison.

use super::page::{Block, Page, Tile, file_name};
use super::plots::changes;
use crate::compare::{Comparison, Side};
use crate::output::Document;
use crate::output::number::{known, percent, plural, seconds};

/// The page of `comparison`: its plots, and all that `account` says of it.
pub fn compare(comparison: &Comparison, account: &Document) -> Page {
    let mut labels: Vec<_> = comparison.sides.iter().map(|side| file_name(&side.label)).collect();
    if labels[1..].contains(&labels[0]) {
        labels = comparison.sides.iter().map(|side| &*side.label).collect();
    }
    let tile = |(at, side): (usize, &Side)| {
        let time = known(comparison.run.times[at].map(|time| time.mean), seconds);
        let change =
            at.checked_sub(1).map(|later| &comparison.run.changes[later]).and_then(|change| {
                let fraction = change.fraction?;
                Some(format!(
                    "{} {}, {}",
                    percent(fraction.abs()),
                    if fraction < 0.0 { "less" } else { "more" },
                    change.verdict.words()
                ))
            });
        Tile::new(
            comparison.side_name(at),
            time,
            change.unwrap_or_else(|| plural(side.repeats, "run")),
        )
    };
    let largest = comparison.events.first().and_then(|row| {
        let by = row.largest_change().1.seconds.filter(|&by| by != 0.0)?;
        let detail = format!(
            "{} {} in {}",
            seconds(by.abs()),
            if by < 0.0 { "less" } else { "more" },
            row.stage.as_ref()?
        );
        Some(Tile::new("Largest change", row.event.clone()?, detail))
    });
    let mut page = Page {
        kind: "Comparison",
        title: format!("{} against {}", labels[1..].join(", "), labels[0]),
        tiles: comparison.sides.iter().enumerate().map(tile).chain(largest).collect(),
        ..Page::default()
    };
    let mut blocks = Block::all_of(account);
    let plots = changes::events(comparison).into_iter().chain(changes::stages(comparison));
    blocks.insert(1, Block::new("What changed", "").with_plots(plots));
    page.add(blocks);
    page
}
