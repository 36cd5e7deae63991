//! Times messages between two ranks, and reductions over many.

use std::time::{Duration, Instant};

use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::*;
use statrs::statistics::{Data, OrderStatistics};

use super::Team;
use super::ranks::among;
use crate::study::fit::fit_ranges;
use crate::study::formulas::messages::LogGp;
use crate::study::machine::{MessageTime, Network, ReductionTime};

const WORD: usize = Network::WORD_BYTES as usize;
const LARGEST: usize = 4 << 20;

/// Collective. Rank 0 talks to the rank on `another_host`, or else to the last, and gets the result.
pub fn measure(
    world: &SimpleCommunicator,
    another_host: Option<i32>,
    duration: Duration,
) -> Option<Network> {
    let ranks = Team::size(world);
    let partner = another_host.unwrap_or(ranks as i32 - 1);
    let in_pair = [0, partner].contains(&world.rank());
    let pair = among(world, in_pair, |team| Pair { team, duration: duration / 25 }.measure());
    let sizes = (2..=ranks).filter(|&size| size.is_power_of_two() || size == ranks);
    let reduction = |size: u32| {
        among(world, (world.rank() as u32) < size, |team| {
            let seconds = typical(team, duration / 10, || mean_time(32, || _ = team.max(1.0)));
            ReductionTime { ranks: size, seconds }
        })
    };
    let reductions = sizes.filter_map(reduction).collect();
    let (messages, log_gp) = pair?;
    let points: Vec<_> = messages.iter().map(|message| (message.bytes, message.seconds)).collect();
    let between_hosts = another_host.is_some();
    Some(Network { between_hosts, ranges: fit_ranges(&points), log_gp, reductions, messages })
}

fn mean_time(count: usize, mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed().as_secs_f64() / count as f64
}

/// The median of `sample`, which all of the team call equally often.
fn typical(team: &SimpleCommunicator, duration: Duration, mut sample: impl FnMut() -> f64) -> f64 {
    const LEAST_SAMPLES: usize = 5;
    sample(); // The first message of a size sets up connections and buffers.
    let (start, mut samples) = (Instant::now(), Vec::new());
    while team.max(start.elapsed().as_secs_f64()) < duration.as_secs_f64()
        || samples.len() < LEAST_SAMPLES
    {
        samples.push(sample());
    }
    Data::new(samples).median()
}

/// Two ranks, of which the first leads and its times count.
struct Pair<'a> {
    team: &'a SimpleCommunicator,
    duration: Duration,
}

impl Pair<'_> {
    fn measure(&self) -> (Vec<MessageTime>, LogGp) {
        let (outgoing, mut incoming) = (vec![1_u8; LARGEST], vec![1_u8; LARGEST]);
        let sizes = std::iter::successors(Some(WORD), |&size| (size < LARGEST).then_some(2 * size));
        let time = |size: usize| MessageTime {
            bytes: size as f64,
            seconds: self.one_way(&outgoing[..size], &mut incoming[..size]),
        };
        let messages: Vec<_> = sizes.map(time).collect();
        let short = messages[0].seconds;
        // Where sending and receiving overlap, as in shared memory, 2o can exceed the whole trip.
        let overhead = self.overhead(short).min(short / 2.0);
        let gap = self.gap(&mut incoming[..WORD], 256);
        let gap_per_byte = self.gap(&mut incoming, 4) / LARGEST as f64;
        (messages, LogGp { latency: short - 2.0 * overhead, overhead, gap, gap_per_byte })
    }

    fn leads(&self) -> bool {
        self.team.rank() == 0
    }

    fn other(&self) -> Process<'_> {
        self.team.process_at_rank(1 - self.team.rank())
    }

    /// Half a round trip.
    fn one_way(&self, outgoing: &[u8], incoming: &mut [u8]) -> f64 {
        let (other, leads) = (self.other(), self.leads());
        let trips = (LARGEST / outgoing.len()).min(32);
        let mut trip = || {
            if leads {
                other.send(outgoing);
                other.receive_into(incoming);
            } else {
                other.receive_into(incoming);
                other.send(outgoing);
            }
        };
        typical(self.team, self.duration, || mean_time(trips, &mut trip)) / 2.0
    }

    /// Seconds a message in a stream of `count`, with the receiver's answer as the finish line.
    fn gap(&self, buffer: &mut [u8], count: usize) -> f64 {
        let other = self.other();
        let mut stream = || {
            if self.leads() {
                (0..count).for_each(|_| other.send(&*buffer));
                other.receive::<u8>();
            } else {
                (0..count).for_each(|_| _ = other.receive_into(buffer));
                other.send(&0_u8);
            }
        };
        typical(self.team, self.duration, || mean_time(1, &mut stream)) / count as f64
    }

    /// The mean of the time in a short send, and in the receive of a message that has arrived.
    fn overhead(&self, one_way: f64) -> f64 {
        let other = self.other();
        let clock = mean_time(1000, || _ = std::hint::black_box(Instant::now()));
        let sample = || {
            if !self.leads() {
                other.send(&other.receive::<f64>().0);
                return 0.0;
            }
            let sending = mean_time(1, || other.send(&1.0_f64));
            let sent = Instant::now();
            while sent.elapsed().as_secs_f64() < 10.0 * one_way {
                std::hint::spin_loop();
            }
            (sending + mean_time(1, || _ = other.receive::<f64>())) / 2.0
        };
        (typical(self.team, self.duration, sample) - clock).max(0.0)
    }
}
