//! Distance, contention and capacity in the classic networks, when every node sends to a random
//! other. The formulas are those for large, regular networks.

/// The shape of a network.
///
/// ```
/// use flopsheet_cli::study::formulas::topology::Topology;
/// assert_eq!(Topology::Torus2d.average_hops(1024.0), 16.0);
/// assert_eq!(Topology::Torus2d.links(1024.0), 2048.0);
/// assert_eq!(Topology::Torus2d.contention(1024.0), 4.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Topology {
    /// A hypercube.
    Hypercube,
    /// A butterfly of two-way switches, whose links run one way.
    Butterfly,
    /// A fat tree of degree 4, with as many links at each level as it has nodes.
    FatTree,
    /// A 3-D torus.
    #[value(name = "3d-torus")]
    Torus3d,
    /// A 3-D mesh.
    #[value(name = "3d-mesh")]
    Mesh3d,
    /// A 2-D torus.
    #[value(name = "2d-torus")]
    Torus2d,
    /// A 2-D mesh.
    #[value(name = "2d-mesh")]
    Mesh2d,
    /// A line of nodes.
    #[value(name = "1d-mesh")]
    Mesh1d,
}

impl Topology {
    /// The links that a message crosses on average.
    pub fn average_hops(self, nodes: f64) -> f64 {
        match self {
            Self::Hypercube => nodes.log2() / 2.0,
            Self::Butterfly => nodes.log2(),
            Self::FatTree => 2.0 * nodes.log(4.0) - 2.0 / 3.0,
            Self::Torus3d => 3.0 * nodes.cbrt() / 4.0,
            Self::Mesh3d => nodes.cbrt(),
            Self::Torus2d => nodes.sqrt() / 2.0,
            Self::Mesh2d => 2.0 * nodes.sqrt() / 3.0,
            Self::Mesh1d => nodes / 3.0,
        }
    }

    /// Its links, which bound what can be in transit.
    pub fn links(self, nodes: f64) -> f64 {
        match self {
            Self::Hypercube => nodes * nodes.log2() / 2.0,
            Self::Butterfly => nodes * nodes.log2(),
            Self::FatTree => nodes * nodes.log(4.0),
            Self::Torus3d => 3.0 * nodes,
            Self::Mesh3d => 3.0 * (nodes - nodes.cbrt().powi(2)),
            Self::Torus2d => 2.0 * nodes,
            Self::Mesh2d => 2.0 * (nodes - nodes.sqrt()),
            Self::Mesh1d => nodes - 1.0,
        }
    }

    /// k: how many messages share the average link in each direction, and at least one. Each gets
    /// 1 / k of its bandwidth.
    pub fn contention(self, nodes: f64) -> f64 {
        (nodes / self.messages_at_full_speed(nodes)).max(1.0)
    }

    /// The most bytes a second that it delivers: the lesser of what its links carry and what its
    /// nodes inject. Both bandwidths are in bytes a second, one way.
    pub fn capacity(self, nodes: f64, link_bandwidth: f64, injection_bandwidth: f64) -> f64 {
        (self.messages_at_full_speed(nodes) * link_bandwidth).min(nodes * injection_bandwidth)
    }

    fn messages_at_full_speed(self, nodes: f64) -> f64 {
        let directions = if self == Self::Butterfly { 1.0 } else { 2.0 };
        directions * self.links(nodes) / self.average_hops(nodes)
    }
}
