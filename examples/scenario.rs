//! Plays a list of logging calls from a file: `scenario FILE --log-summary`.
//!
//! The tests play the same lists through PETSc and compare the tables. A line is one of:
//!
//! | Line | Meaning |
//! |---|---|
//! | `push NAME`, `pop` | Push and pop a stage |
//! | `begin NAME`, `end NAME` | Begin an event; end the latest open one of that name |
//! | `flops N [K]`, `sleep N [K]` | Log N + K × rank flops; sleep as many milliseconds |
//! | `ring N [K]` | Send N + K × rank bytes to the next rank, and receive from the one before |
//! | `allreduce`, `bcast` | One collective over all ranks |
//! | `only R LINE` | Rank R alone plays LINE |

use std::error::Error;
use std::time::Duration;

use flopsheet::{Event, EventGuard, Stage, StageGuard};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Player {
    world: SimpleCommunicator,
    events: Vec<(Event, EventGuard)>,
    stages: Vec<StageGuard>,
}

fn amount(numbers: &str, rank: i32) -> Outcome<u64> {
    let (base, for_each_rank) = numbers.split_once(' ').unwrap_or((numbers, "0"));
    Ok((base.parse::<i64>()? + for_each_rank.parse::<i64>()? * i64::from(rank)).try_into()?)
}

impl Player {
    fn play(&mut self, line: &str) -> Outcome {
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let rank = self.world.rank();
        match verb {
            "push" => self.stages.push(Stage::named(rest).push()),
            "pop" => self.stages.pop().ok_or("no stage is pushed")?.pop(),
            "begin" => self.events.push((Event::named(rest), Event::named(rest).begin())),
            "end" => {
                let latest =
                    self.events.iter().rposition(|(event, _)| *event == Event::named(rest));
                self.events.remove(latest.ok_or("that event is not open")?).1.end();
            }
            "flops" => flopsheet::log_flops(amount(rest, rank)?),
            "sleep" => std::thread::sleep(Duration::from_millis(amount(rest, rank)?)),
            "ring" => self.ring(rest)?,
            "allreduce" => self.world.all_reduce_into(&1.0, &mut 0.0, SystemOperation::sum()),
            "bcast" => self.world.process_at_rank(0).broadcast_into(&mut 1.0),
            "only" => match rest.split_once(' ').ok_or("`only` needs a rank and a line")? {
                (player, line) if player.parse() == Ok(rank) => self.play(line)?,
                _ => {}
            },
            _ => return Err("unknown command".into()),
        }
        Ok(())
    }

    fn ring(&self, numbers: &str) -> Outcome {
        let (rank, ranks) = (self.world.rank(), self.world.size());
        let (before, next) = ((rank + ranks - 1) % ranks, (rank + 1) % ranks);
        let outgoing = vec![0u8; amount(numbers, rank)? as usize];
        let mut incoming = vec![0u8; amount(numbers, before)? as usize];
        mpi::request::scope(|scope| {
            let receiving =
                self.world.process_at_rank(before).immediate_receive_into(scope, &mut incoming[..]);
            self.world.process_at_rank(next).immediate_send(scope, &outgoing[..]).wait();
            receiving.wait();
        });
        Ok(())
    }
}

fn main() -> Outcome {
    let universe = mpi::initialize().ok_or("MPI has started already")?;
    flopsheet::init();
    let file = flopsheet::args().nth(1).ok_or("usage: scenario FILE --log-summary")?;
    let text = std::fs::read_to_string(&file).map_err(|error| format!("{file}: {error}"))?;
    let mut player = Player { world: universe.world(), events: Vec::new(), stages: Vec::new() };
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if !line.is_empty() && !line.starts_with('#') {
            player.play(line).map_err(|error| format!("{file}, line {number}: {error}"))?;
        }
    }
    Ok(())
}
