//! Messages, reductions and networks.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::answer::Answer;
use super::answer::Value::{Bandwidth, Bytes, Count, Number, Seconds, Text};
use crate::study::formulas::messages::{Link, LogGp, reduction_steps};
use crate::study::formulas::topology::Topology;
use crate::study::machine::{Machine, Network};
use crate::study::quantity;

/// The value given, or else the machine's.
fn given_or_measured(given: Option<f64>, measured: Option<f64>, option: &str) -> Result<f64> {
    given.or(measured).with_context(|| {
        format!("give `--{option}`, or a `--machine` file that was measured under an MPI launcher")
    })
}

fn network(machine: Option<&Machine>) -> Option<&Network> {
    machine?.network.as_ref()
}

#[derive(Debug, clap::Args)]
struct Traffic {
    /// The sizes of the messages
    #[arg(long, short = 'n', value_name = "SIZE,..", value_delimiter = ',', value_parser = |text: &str| quantity::bytes(quantity::listed(text)?), default_value = "8,1kB,64kB,1MB")]
    bytes: Vec<f64>,
    /// The ranks in a reduction
    #[arg(long, short = 'p', value_name = "P", value_parser = quantity::ranks, default_value = "1024")]
    ranks: f64,
}

#[derive(Debug, clap::Args)]
struct LinkArgs {
    /// s: the latency, such as 1.5us
    #[arg(long, short = 's', value_name = "TIME", value_parser = quantity::seconds)]
    latency: Option<f64>,
    /// 1/r: the bandwidth of a link, such as 12GB/s
    #[arg(long, value_name = "RATE", value_parser = quantity::bandwidth)]
    bandwidth: Option<f64>,
}

impl LinkArgs {
    fn link(&self, measured: Option<Link>) -> Result<Link> {
        let per_byte = measured.map(|link| link.seconds_per_byte);
        Ok(Link {
            latency: given_or_measured(self.latency, measured.map(|link| link.latency), "latency")?,
            seconds_per_byte: given_or_measured(
                self.bandwidth.map(f64::recip),
                per_byte,
                "bandwidth",
            )?,
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct Message {
    #[command(flatten)]
    link: LinkArgs,
    #[command(flatten)]
    traffic: Traffic,
}

impl Message {
    pub fn answer(&self, machine: Option<&Machine>) -> Result<Answer> {
        let ranks = self.traffic.ranks;
        let row = |&bytes: &f64| {
            let link = self.link.link(network(machine).map(|network| network.link(bytes)))?;
            let time = link.message_time(bytes);
            Ok(vec![
                ("Bytes", Bytes(bytes)),
                ("Latency", Seconds(link.latency)),
                ("Bandwidth", Bandwidth(link.seconds_per_byte.recip())),
                ("Half-rate size", Bytes(link.half_bandwidth_bytes())),
                ("Message", Seconds(time)),
                ("Rate", Bandwidth(if bytes > 0.0 { bytes / time } else { 0.0 })),
                ("Reduction", Seconds(link.reduction_time(ranks, bytes))),
            ])
        };
        Ok(Answer {
            title: "Two parties: T = s + r n. A reduction takes ⌈log2 p⌉ such messages",
            facts: vec![
                ("Ranks", Count(ranks)),
                ("Reduction steps", Count(reduction_steps(ranks))),
            ],
            rows: self.traffic.bytes.iter().map(row).collect::<Result<_>>()?,
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct LogP {
    /// L: a message's time in the network
    #[arg(long, short = 'L', value_name = "TIME", value_parser = quantity::seconds)]
    latency: Option<f64>,
    /// o: the processor's time at each end
    #[arg(long, short = 'o', value_name = "TIME", value_parser = quantity::seconds)]
    overhead: Option<f64>,
    /// g: the time between short messages
    #[arg(long, short = 'g', value_name = "TIME", value_parser = quantity::duration)]
    gap: Option<f64>,
    /// G: the time for each byte of a long message. It adds LogGP's answers
    #[arg(long, short = 'G', value_name = "TIME", value_parser = quantity::seconds)]
    gap_per_byte: Option<f64>,
    /// w: the bytes in a short message
    #[arg(long, short = 'w', value_name = "BYTES", value_parser = quantity::width, default_value_t = Network::WORD_BYTES)]
    word: f64,
    #[command(flatten)]
    traffic: Traffic,
}

impl LogP {
    pub fn answer(&self, machine: Option<&Machine>) -> Result<Answer> {
        let measured = network(machine).map(|network| network.log_gp);
        let gap_per_byte = self.gap_per_byte.or(measured.map(|model| model.gap_per_byte));
        let model = LogGp {
            latency: given_or_measured(
                self.latency,
                measured.map(|model| model.latency),
                "latency",
            )?,
            overhead: given_or_measured(
                self.overhead,
                measured.map(|model| model.overhead),
                "overhead",
            )?,
            gap: given_or_measured(self.gap, measured.map(|model| model.gap), "gap")?,
            gap_per_byte: gap_per_byte.unwrap_or(0.0),
        };
        let steps = reduction_steps(self.traffic.ranks);
        let mut facts = vec![
            ("Latency", Seconds(model.latency)),
            ("Overhead", Seconds(model.overhead)),
            ("Gap", Seconds(model.gap)),
            ("Short message", Seconds(model.short_message_time())),
            ("Messages in transit", Count(model.messages_in_transit())),
            ("LogP bandwidth", Bandwidth(model.short_link(self.word).seconds_per_byte.recip())),
        ];
        let long_bandwidth = Bandwidth(model.long_link().seconds_per_byte.recip());
        facts.extend(gap_per_byte.map(|_| ("LogGP bandwidth", long_bandwidth)));
        facts.extend([("Ranks", Count(self.traffic.ranks)), ("Reduction steps", Count(steps))]);
        let row = |&bytes: &f64| {
            let (train, long) =
                (model.train_time(bytes, self.word), model.long_message_time(bytes));
            let mut row = vec![
                ("Bytes", Bytes(bytes)),
                ("LogP message", Seconds(train)),
                ("LogP reduction", Seconds(steps * train)),
            ];
            if gap_per_byte.is_some() {
                row.extend([
                    ("LogGP message", Seconds(long)),
                    ("LogGP reduction", Seconds(steps * long)),
                ]);
            }
            row
        };
        let title = "LogP: 2o + L, and a gap for each further word. LogGP: 2o + L + (n - 1) G";
        Ok(Answer { title, facts, rows: self.traffic.bytes.iter().map(row).collect() })
    }
}

#[derive(Debug, clap::Args)]
pub struct Topologies {
    /// The sizes of the network
    #[arg(long, short = 'p', visible_alias = "ranks", value_name = "P,..", value_delimiter = ',', value_parser = quantity::ranks, default_value = "1024")]
    nodes: Vec<f64>,
    /// The networks [default: all]
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    topology: Vec<Topology>,
    #[command(flatten)]
    link: LinkArgs,
    /// The rate at which a node can send [default: that of a link]
    #[arg(long, value_name = "RATE", value_parser = quantity::bandwidth)]
    injection: Option<f64>,
    /// The size of the message that every node sends
    #[arg(long, short = 'n', value_name = "SIZE", value_parser = quantity::bytes, default_value = "64kB")]
    bytes: f64,
}

impl Topologies {
    pub fn answer(&self, machine: Option<&Machine>) -> Result<Answer> {
        ensure!(
            self.nodes.iter().all(|&nodes| nodes >= 4.0),
            "the formulas need 4 `--nodes` or more"
        );
        let measured = network(machine).map(|network| network.link(self.bytes));
        let latency = self.link.latency.or(measured.map(|link| link.latency));
        let bandwidth = self.link.bandwidth.or(measured.map(|link| link.seconds_per_byte.recip()));
        ensure!(
            self.injection.is_none() || bandwidth.is_some(),
            "`--injection` needs the links' `--bandwidth`"
        );
        let injection_in_links =
            self.injection.zip(bandwidth).map_or(1.0, |(node, link)| node / link);
        let row = |nodes: f64, topology: Topology| {
            let name = topology.to_possible_value().map(|value| value.get_name().to_owned());
            let hops = topology.average_hops(nodes);
            let capacity = topology.capacity(nodes, 1.0, injection_in_links);
            let mut row = vec![
                ("Network", Text(name.unwrap_or_default())),
                ("Nodes", Count(nodes)),
                ("Hops", Number(hops)),
                ("Links", Count(topology.links(nodes).round())),
                ("Contention", Number(topology.contention(nodes))),
                ("Capacity in links", Number(capacity)),
                (
                    "Bound by",
                    Text(
                        if capacity < nodes * injection_in_links { "links" } else { "injection" }
                            .to_owned(),
                    ),
                ),
            ];
            row.extend(bandwidth.map(|bandwidth| ("Capacity", Bandwidth(capacity * bandwidth))));
            row.extend(latency.map(|latency| ("Latency", Seconds(hops * latency))));
            row.extend(latency.zip(bandwidth).map(|(latency, bandwidth)| {
                let path = Link { latency, seconds_per_byte: bandwidth.recip() }
                    .over(hops, (nodes / capacity).max(1.0));
                ("Message", Seconds(path.message_time(self.bytes)))
            }));
            row
        };
        let topologies =
            if self.topology.is_empty() { Topology::value_variants() } else { &self.topology };
        let cases = self
            .nodes
            .iter()
            .flat_map(|&nodes| topologies.iter().map(move |&topology| (nodes, topology)));
        let mut facts =
            vec![("Traffic", Text("every node sends to a random other, all at once".to_owned()))];
        facts.extend(latency.map(|latency| ("Latency of a hop", Seconds(latency))));
        facts.extend(bandwidth.map(|bandwidth| ("Bandwidth of a link", Bandwidth(bandwidth))));
        facts.extend(latency.and(bandwidth).map(|_| ("Bytes", Bytes(self.bytes))));
        let title = "Networks: h hops take h L, and k messages on a link get 1/k of it each";
        Ok(Answer {
            title,
            facts,
            rows: cases.map(|(nodes, topology)| row(nodes, topology)).collect(),
        })
    }
}
