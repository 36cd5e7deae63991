//! Which of a study's points lie on one line of strong or of weak scaling.

use std::collections::HashSet;

use super::{Kind, Point};

/// Grids come in whole numbers, so a weak series' size for each rank may drift by this factor.
pub const WEAK_DRIFT: f64 = 1.1;

/// The positions of a series' points, and its threads on a rank where they set it apart.
pub type Line = (Vec<usize>, Option<u32>);

/// Every line of two rank counts or more. `points` are sorted by size, then p.
pub fn find(points: &[Point], is_weak: bool) -> Vec<(Kind, Line)> {
    let all: Vec<usize> = (0..points.len()).collect();
    let same_size = |&a: &usize, &b: &usize| points[a].size == points[b].size;
    let strong: Vec<_> =
        all.chunk_by(same_size).flat_map(|members| lines(points, members)).collect();
    let both_grow = points.is_sorted_by(|a, b| a.size < b.size && a.workers() < b.workers());
    // Where the user says that they are one weak series, they may drift as far as they like.
    let weak = if is_weak && both_grow { lines(points, &all) } else { weak_lines(points, &strong) };
    let strong = strong.into_iter().map(|line| (Kind::Strong, line));
    strong.chain(weak.into_iter().map(|line| (Kind::Weak, line))).collect()
}

/// The lines of nearly one size for each rank.
fn weak_lines(points: &[Point], strong: &[Line]) -> Vec<Line> {
    let in_strong: HashSet<_> = strong.iter().flat_map(|line| &line.0).collect();
    let load = |at: usize| points[at].size / points[at].workers();
    // A grid of strong series is full of short diagonals, which nobody meant as series.
    let is_meant = |(line, _): &Line| {
        let grows = line.is_sorted_by(|&a, &b| points[a].size < points[b].size);
        grows && (line.len() >= 3 || line.iter().any(|at| !in_strong.contains(at)))
    };
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| load(a).total_cmp(&load(b)));
    let (mut weak, mut rest) = (Vec::new(), &order[..]);
    while let Some(&first) = rest.first() {
        let near;
        (near, rest) =
            rest.split_at(rest.partition_point(|&at| load(at) <= WEAK_DRIFT * load(first)));
        // Where its own points agree exactly, a point of a strong series that comes near is a chance.
        let own: Vec<_> =
            near.iter().filter(|at| !in_strong.contains(at)).map(|&at| load(at)).collect();
        let is_exact = own.len() > 1 && own.iter().all(|&load| load == own[0]);
        let members: Vec<_> =
            near.iter().copied().filter(|&at| !is_exact || load(at) == own[0]).collect();
        weak.extend(lines(points, &members).into_iter().filter(is_meant));
    }
    weak
}

/// `members` in order of p: as one line or, where two have the same p, one for each thread count.
fn lines(points: &[Point], members: &[usize]) -> Vec<Line> {
    let mut members = members.to_vec();
    members.sort_by(|&a, &b| points[a].workers().total_cmp(&points[b].workers()));
    let rises = |line: &[usize]| {
        line.len() > 1 && line.is_sorted_by(|&a, &b| points[a].workers() < points[b].workers())
    };
    if rises(&members) {
        return vec![(members, None)];
    }
    members.sort_by_key(|&at| points[at].threads);
    let by_threads = members.chunk_by(|&a, &b| points[a].threads == points[b].threads);
    by_threads
        .filter(|line| rises(line))
        .map(|line| (line.to_vec(), Some(points[line[0]].threads)))
        .collect()
}
