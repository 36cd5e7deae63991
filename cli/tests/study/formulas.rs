//! The published check values.

use flopsheet_cli::study::formulas::laws::{TimeLaw, amdahl, amdahl_ranks_at, gustafson, refine};
use flopsheet_cli::study::formulas::memory::{Roofline, SparseProduct};
use flopsheet_cli::study::formulas::messages::{Link, LogGp};
use flopsheet_cli::study::formulas::scaling::Trial;
use flopsheet_cli::study::formulas::task_graph::WorkSpan;
use flopsheet_cli::study::formulas::topology::Topology;

use crate::support::{assert_near, assert_prints};

#[test]
fn amdahl_with_two_sevenths_serial() {
    for ranks in [1.0, 2.0, 7.0, 1000.0] {
        assert_near(amdahl(2.0 / 7.0, ranks), 7.0 * ranks / (5.0 + 2.0 * ranks), 1e-14);
    }
    assert_near(amdahl(2.0 / 7.0, f64::INFINITY), 3.5, 1e-14);
    let ranks = amdahl_ranks_at(0.01, 0.75);
    assert_near(amdahl(0.01, ranks) / ranks, 0.75, 1e-14);
}

#[test]
fn gustafson_with_a_tenth_serial() {
    assert_prints(gustafson(0.1, 64.0), "57.7");
}

#[test]
fn overhead_sets_a_fastest_rank_count() {
    let law = TimeLaw { serial: 2.0, parallel: 1000.0, overhead: 0.001, exponent: 1.5 };
    assert_prints(law.fastest_ranks().unwrap(), "213.6");
    assert!(law.time(213.6) < law.time(212.0).min(law.time(215.0)));
    assert_eq!(TimeLaw { overhead: 0.0, ..law }.fastest_ranks(), None);
}

#[test]
fn brent_bounds_seven_tasks_with_a_span_of_five() {
    let graph = WorkSpan { work: 7.0, span: 5.0 };
    assert_eq!(graph.brent_bounds(2.0), (5.0, 6.0));
    assert_eq!(graph.slack(2.0), 0.7);
}

#[test]
fn doubling_a_transient_3d_mesh_takes_sixteen_times_the_ranks() {
    let needs = refine(3, 2.0);
    assert_eq!((needs.ranks, needs.data_per_rank), (16.0, 0.5));
}

#[test]
fn karp_flatt_recovers_the_serial_fraction_from_any_smallest_run() {
    let base = Trial { ranks: 8.0, size: 1.0, time: 100.0 };
    let run = Trial { ranks: 64.0, size: 1.0, time: 100.0 / amdahl(0.1, 8.0) };
    assert_near(run.karp_flatt(&base).unwrap(), 0.1, 1e-12);
    assert_eq!(base.karp_flatt(&base), None);
}

#[test]
fn the_iso_efficient_size_has_just_that_efficiency() {
    let run = Trial { ranks: 10.0, size: 100.0, time: 30.0 };
    assert_eq!((run.overhead(2.0), run.ideal_rate(2.0), run.ideal_time(2.0)), (100.0, 5.0, 20.0));
    let size = run.iso_efficient_size(2.0, 0.75);
    let grown = Trial { size, time: (size * 2.0 + 100.0) / 10.0, ..run };
    assert_near(grown.efficiency(2.0), 0.75, 1e-14);
}

#[test]
fn the_triad_on_three_generations_of_machine() {
    for (peak, bandwidth, per_word, triad, percent) in [
        (1700.0, 1122.4, "12.1", "93.5", "5.5"),
        (38_400.0, 5312.0, "57.8", "442.7", "1.2"),
        (984_000.0, 102_000.0, "77.2", "8500", "0.86"),
    ] {
        let roofs = Roofline { peak, bandwidth };
        assert_prints(roofs.flops_per_word(), per_word);
        assert_prints(roofs.triad_rate(), triad);
        assert_prints(100.0 * roofs.triad_rate() / peak, percent);
        assert_near(roofs.bandwidth_for_peak(2.0 / 24.0), 12.0 * peak, 1e-14);
    }
}

#[test]
fn the_sparse_product_follows_the_published_form() {
    let (rows, nonzeros, bandwidth) = (1000.0, 27_000.0, 5e9);
    for vectors in [1.0, 4.0] {
        let product = SparseProduct { rows, nonzeros, vectors, value_bytes: 8.0, index_bytes: 4.0 };
        let per_flop = (8.0 + 2.0 / vectors) * rows / nonzeros + 6.0 / vectors;
        let rate = bandwidth * vectors * nonzeros / ((8.0 * vectors + 2.0) * rows + 6.0 * nonzeros);
        assert_near(product.bytes_per_flop(), per_flop, 1e-14);
        assert_near(product.best_rate(bandwidth), rate, 1e-14);
        let wide = SparseProduct { rows: 0.0, index_bytes: 8.0, ..product };
        assert_eq!(wide.bytes_per_flop(), 8.0 / vectors);
    }
}

#[test]
fn logp_and_loggp_reduce_to_latency_and_bandwidth() {
    let model = LogGp { latency: 3e-6, overhead: 0.5e-7, gap: 1e-7, gap_per_byte: 1e-10 };
    assert_near(model.short_message_time(), 3.1e-6, 1e-14);
    assert_eq!(model.messages_in_transit(), 30.0);
    assert_near(model.train_time(80.0, 8.0), 4e-6, 1e-14);
    assert_near(model.long_message_time(1001.0), 3.2e-6, 1e-14);
    assert_near(model.short_link(8.0).seconds_per_byte, 1.25e-8, 1e-14);
    assert_eq!(model.long_link().seconds_per_byte, 1e-10);
}

#[test]
fn a_reduction_takes_a_latency_for_each_level_of_its_tree() {
    let link = Link { latency: 2.0, seconds_per_byte: 0.0 };
    assert_eq!(
        [1.0, 2.0, 1024.0, 1025.0].map(|p| link.reduction_time(p, 8.0)),
        [0.0, 2.0, 20.0, 22.0]
    );
}

#[test]
fn average_hops_of_each_network() {
    for (topology, printed) in [
        (Topology::Hypercube, ["5", "7.5", "8.29"]),
        (Topology::Butterfly, ["10", "15", "16.6"]),
        (Topology::FatTree, ["9.33", "14.3", "15.9"]),
        (Topology::Torus3d, ["7.56", "24", "34.6"]),
        (Topology::Mesh3d, ["10.1", "32", "46.2"]),
        (Topology::Torus2d, ["16", "90.5", "157"]),
        (Topology::Mesh2d, ["21.3", "121", "209"]),
    ] {
        for (nodes, printed) in [1024.0, 32_768.0, 98_304.0].into_iter().zip(printed) {
            assert_prints(topology.average_hops(nodes), printed);
        }
    }
}

#[test]
fn links_of_meshes_and_what_they_carry() {
    let meshes = [Topology::Mesh1d, Topology::Mesh2d, Topology::Mesh3d];
    assert_eq!(meshes.map(|mesh| mesh.links(64.0).round()), [63.0, 112.0, 144.0]);
    assert_eq!(Topology::Torus2d.capacity(1024.0, 10.0, 10.0), 2560.0);
    assert_eq!(Topology::Torus2d.capacity(1024.0, 10.0, 1.0), 1024.0);
    assert_eq!(Topology::Hypercube.contention(1024.0), 1.0);
}
