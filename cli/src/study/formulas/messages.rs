//! The time of messages and reductions.

use serde::{Deserialize, Serialize};

/// T = s + r n, for a message of n bytes between two parties.
///
/// ```
/// use flopsheet_cli::study::formulas::messages::Link;
/// let link = Link { latency: 2.0, seconds_per_byte: 0.5 };
/// assert_eq!(link.message_time(8.0), 6.0);
/// assert_eq!(link.reduction_time(5.0, 0.0), 6.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// s, in seconds.
    pub latency: f64,
    /// r.
    pub seconds_per_byte: f64,
}

impl Link {
    /// Seconds for one message.
    pub fn message_time(&self, bytes: f64) -> f64 {
        self.latency + self.seconds_per_byte * bytes
    }

    /// Seconds for a reduction up a binary tree: ⌈log2 p⌉ messages, one after another.
    pub fn reduction_time(&self, ranks: f64, bytes: f64) -> f64 {
        reduction_steps(ranks) * self.message_time(bytes)
    }

    /// s / r: the size at which a message reaches half the bandwidth.
    pub fn half_bandwidth_bytes(&self) -> f64 {
        self.latency / self.seconds_per_byte
    }

    /// The path over `hops` such links, each of which `sharing` messages use at once.
    pub fn over(&self, hops: f64, sharing: f64) -> Self {
        Self { latency: hops * self.latency, seconds_per_byte: sharing * self.seconds_per_byte }
    }
}

/// ⌈log2 p⌉.
pub fn reduction_steps(ranks: f64) -> f64 {
    ranks.log2().ceil()
}

/// The parameters of LogP, with LogGP's one more for long messages. All are in seconds.
///
/// ```
/// use flopsheet_cli::study::formulas::messages::LogGp;
/// let network = LogGp { latency: 6.0, overhead: 2.0, gap: 4.0, gap_per_byte: 0.5 };
/// assert_eq!(network.short_message_time(), 10.0);
/// assert_eq!(network.long_message_time(101.0), 60.0);
/// assert_eq!(network.messages_in_transit(), 2.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogGp {
    /// L: in the network.
    pub latency: f64,
    /// o: in the processor, at each end.
    pub overhead: f64,
    /// g: between one short message and the next.
    pub gap: f64,
    /// G: for each byte of a long message.
    pub gap_per_byte: f64,
}

impl LogGp {
    /// 2o + L.
    pub fn short_message_time(&self) -> f64 {
        2.0 * self.overhead + self.latency
    }

    /// ⌈L / g⌉: how many short messages of one sender fit in the network.
    pub fn messages_in_transit(&self) -> f64 {
        // 3 µs over 0.1 µs is a hair over 30 in binary, and must not round up to 31.
        (self.latency / self.gap * (1.0 - 4.0 * f64::EPSILON)).ceil()
    }

    /// Under LogP, `bytes` go as short messages of `word_bytes`, a gap apart. A sender can't
    /// send faster than its overhead allows, whatever the gap.
    pub fn train_time(&self, bytes: f64, word_bytes: f64) -> f64 {
        let later_messages = ((bytes / word_bytes).ceil() - 1.0).max(0.0);
        self.short_message_time() + later_messages * self.gap.max(self.overhead)
    }

    /// Under LogGP, 2o + L + (n − 1) G.
    pub fn long_message_time(&self, bytes: f64) -> f64 {
        self.short_message_time() + (bytes - 1.0).max(0.0) * self.gap_per_byte
    }

    /// LogP as s + r n: s = 2o + L and r = g / w.
    pub fn short_link(&self, word_bytes: f64) -> Link {
        Link { latency: self.short_message_time(), seconds_per_byte: self.gap / word_bytes }
    }

    /// LogGP as s + r n: s = 2o + L and r = G.
    pub fn long_link(&self) -> Link {
        Link { latency: self.short_message_time(), seconds_per_byte: self.gap_per_byte }
    }
}
