//! A communicator of our own, and the few things that we send over it.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::time::{Duration, Instant};

use mpi::ffi::{self, MPI_Comm, MPI_Group};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// MPI's counts are `int`s.
const MOST_BYTES_AT_ONCE: usize = 1 << 30;

/// However many values there are, so that the number of our calls stays the same.
const PARTS: usize = 8;

/// A call failed, as happens where a fault-tolerant job has lost a rank.
pub(crate) struct Lost;

pub(crate) type Sent<T = ()> = Result<T, Lost>;

fn sent(code: c_int) -> Sent {
    if code == 0 { Ok(()) } else { Err(Lost) }
}

/// What ends every wait on a communicator, in an MPI that can outlive a rank.
fn revoker() -> Option<unsafe extern "C" fn(MPI_Comm) -> c_int> {
    let found = crate::loader::symbol(libc::RTLD_DEFAULT, c"PMPIX_Comm_revoke")?;
    // SAFETY: the fault-tolerance extension gives it this signature.
    Some(unsafe {
        std::mem::transmute::<*mut c_void, unsafe extern "C" fn(MPI_Comm) -> c_int>(found)
    })
}

/// It may be used only while MPI runs, which is all that the `unsafe` blocks here rely on.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    comm: MPI_Comm,
    pub rank: u32,
    pub ranks: u32,
}

// SAFETY: a handle is only a name. The program's own calls decide which threads use MPI.
unsafe impl Send for Channel {}
// SAFETY: as above.
unsafe impl Sync for Channel {}

impl Channel {
    /// # Safety
    /// `comm` is a valid intracommunicator, here and below.
    pub unsafe fn on(comm: MPI_Comm) -> Self {
        let (mut rank, mut ranks) = (0, 0);
        // SAFETY: passed on to the caller.
        unsafe {
            ffi::PMPI_Comm_rank(comm, &raw mut rank);
            ffi::PMPI_Comm_size(comm, &raw mut ranks);
        }
        Self { comm, rank: rank as u32, ranks: ranks as u32 }
    }

    /// Collective. It has the ranks of `comm`, but unlike a duplicate it runs none of the copy
    /// callbacks of the program's attributes.
    pub unsafe fn beside(comm: MPI_Comm) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { Self::made(comm, |group, new| ffi::PMPI_Comm_create(comm, group, new)) }
    }

    /// The same while the program can have no receive pending, which would take this one's messages.
    /// After any other way, Open MPI looks after non-blocking collectives in each of the program's polls.
    pub unsafe fn beside_unused(comm: MPI_Comm) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { Self::made(comm, |group, new| ffi::PMPI_Comm_create_group(comm, group, 0, new)) }
    }

    unsafe fn made(comm: MPI_Comm, make: impl FnOnce(MPI_Group, *mut MPI_Comm) -> c_int) -> Self {
        // SAFETY: passed on to the caller. The group is freed.
        unsafe {
            let (mut group, mut new) = (ffi::RSMPI_GROUP_NULL, ffi::RSMPI_COMM_NULL);
            ffi::PMPI_Comm_group(comm, &raw mut group);
            make(group, &raw mut new);
            ffi::PMPI_Group_free(&raw mut group);
            let errors = if revoker().is_some() {
                ffi::RSMPI_ERRORS_RETURN
            } else {
                ffi::RSMPI_ERRORS_ARE_FATAL
            };
            ffi::PMPI_Comm_set_errhandler(new, errors);
            Self::on(new)
        }
    }

    pub fn handle(self) -> MPI_Comm {
        self.comm
    }

    pub fn free(mut self) {
        // SAFETY: see the type's note.
        unsafe { ffi::PMPI_Comm_free(&raw mut self.comm) };
    }

    /// Lets the other ranks out of their waits, after [`Lost`].
    pub fn revoke(self) {
        // SAFETY: see the type's note.
        revoker().map(|revoke| unsafe { revoke(self.comm) });
    }

    pub fn barrier(self) -> Sent {
        // SAFETY: see the type's note.
        sent(unsafe { ffi::PMPI_Barrier(self.comm) })
    }

    /// The greatest of each value over all ranks, by a collective, as on a communicator of the program's.
    pub fn greatest_by_collective<const N: usize>(self, own: [i64; N]) -> Sent<[i64; N]> {
        let mut all = [0; N];
        let (data, into) = (own.as_ptr().cast(), all.as_mut_ptr().cast());
        // SAFETY: see the type's note. Both arrays have that length.
        sent(unsafe {
            ffi::PMPI_Allreduce(
                data,
                into,
                N as c_int,
                ffi::RSMPI_INT64_T,
                ffi::RSMPI_MAX,
                self.comm,
            )
        })
        .map(|()| all)
    }

    /// The greatest of each value over all ranks, in log p rounds. A rank that comes long before the
    /// others sleeps, so as not to take a core from them.
    pub fn greatest<const N: usize>(self, mut own: [i64; N]) -> Sent<[i64; N]> {
        let started = Instant::now();
        for step in self.steps() {
            let (to, from) = self.neighbours(step);
            let (data, mut theirs) = (own.map(i64::to_ne_bytes), [[0; 8]; N]);
            // SAFETY: see the type's note. The data outlives the request, which is waited for.
            unsafe {
                let (data, count) = (data.as_ptr().cast(), 8 * N as c_int);
                let mut request = ffi::RSMPI_REQUEST_NULL;
                sent(ffi::PMPI_Isend(
                    data,
                    count,
                    ffi::RSMPI_UINT8_T,
                    to as c_int,
                    0,
                    self.comm,
                    &raw mut request,
                ))?;
                let received = self
                    .rest_until_message(from, started)
                    .and_then(|()| self.receive_raw(from, theirs.as_flattened_mut()));
                received
                    .inspect_err(|_| self.revoke())
                    .and(sent(ffi::PMPI_Wait(&raw mut request, ffi::RSMPI_STATUS_IGNORE)))?;
            }
            own = std::array::from_fn(|at| own[at].max(i64::from_ne_bytes(theirs[at])));
        }
        Ok(own)
    }

    /// The ranks that far after and before this one, around a ring.
    pub fn neighbours(self, step: u32) -> (u32, u32) {
        ((self.rank + step) % self.ranks, (self.rank + self.ranks - step) % self.ranks)
    }

    fn has_message(self, from: u32, tag: c_int) -> Sent<bool> {
        let mut has_come = 0;
        // SAFETY: see the type's note.
        sent(unsafe {
            ffi::PMPI_Iprobe(
                from as c_int,
                tag,
                self.comm,
                &raw mut has_come,
                ffi::RSMPI_STATUS_IGNORE,
            )
        })
        .map(|()| has_come != 0)
    }

    fn rest_until_message(self, from: u32, started: Instant) -> Sent {
        while !self.has_message(from, 0)? {
            if started.elapsed() > Duration::from_millis(2) {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        Ok(())
    }

    /// One message of exactly these bytes.
    pub fn send_raw(self, to: u32, bytes: &[u8]) -> Sent {
        let (data, count) = (bytes.as_ptr().cast(), bytes.len() as c_int);
        // SAFETY: see the type's note. The length is the slice's.
        sent(unsafe { ffi::PMPI_Send(data, count, ffi::RSMPI_UINT8_T, to as c_int, 0, self.comm) })
    }

    pub fn receive_raw(self, from: u32, bytes: &mut [u8]) -> Sent {
        self.receive_tagged(from, 0, bytes)
    }

    fn receive_tagged(self, from: u32, tag: c_int, bytes: &mut [u8]) -> Sent {
        let (data, count, from) = (bytes.as_mut_ptr().cast(), bytes.len() as c_int, from as c_int);
        // SAFETY: see the type's note. The length is the slice's.
        sent(unsafe {
            ffi::PMPI_Recv(
                data,
                count,
                ffi::RSMPI_UINT8_T,
                from,
                tag,
                self.comm,
                ffi::RSMPI_STATUS_IGNORE,
            )
        })
    }

    /// Sends one byte, and does not wait for it to be received.
    pub fn signal(self, to: u32, tag: c_int, byte: &'static u8) -> Sent {
        let (data, to) = (std::ptr::from_ref(byte).cast(), to as c_int);
        // SAFETY: see the type's note. The byte outlives the send.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            sent(ffi::PMPI_Isend(
                data,
                1,
                ffi::RSMPI_UINT8_T,
                to,
                tag,
                self.comm,
                &raw mut request,
            ))?;
            sent(ffi::PMPI_Request_free(&raw mut request))
        }
    }

    /// The byte of a [`signal`](Self::signal), if one comes by `deadline`.
    pub fn await_signal(self, from: u32, tag: c_int, deadline: Instant) -> Sent<u8> {
        let mut byte = [0];
        while !self.has_message(from, tag)? {
            if Instant::now() > deadline {
                return Err(Lost);
            }
        }
        self.receive_tagged(from, tag, &mut byte).map(|()| byte[0])
    }

    pub fn send_bytes(self, to: u32, bytes: &[u8]) -> Sent {
        self.send_raw(to, &(bytes.len() as u64).to_le_bytes())?;
        pieces(bytes.len()).try_for_each(|piece| self.send_raw(to, &bytes[piece]))
    }

    pub fn receive_bytes(self, from: u32) -> Sent<Vec<u8>> {
        let mut length = [0; 8];
        self.receive_raw(from, &mut length)?;
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        pieces(bytes.len()).try_for_each(|piece| self.receive_raw(from, &mut bytes[piece]))?;
        Ok(bytes)
    }

    /// Gives every rank the value of rank 0.
    pub fn broadcast<T: Serialize + DeserializeOwned>(self, value: &T) -> Sent<Option<T>> {
        let broadcast = |bytes: &mut [u8]| {
            let (data, count) = (bytes.as_mut_ptr().cast(), bytes.len() as c_int);
            // SAFETY: see the type's note. The length is the slice's, and the same on all ranks.
            sent(unsafe { ffi::PMPI_Bcast(data, count, ffi::RSMPI_UINT8_T, 0, self.comm) })
        };
        let mut bytes = encode(value);
        let mut length = (bytes.len() as u64).to_le_bytes();
        broadcast(&mut length)?;
        bytes.resize(u64::from_le_bytes(length) as usize, 0);
        broadcast(&mut bytes).map(|()| decode(&bytes))
    }

    pub fn send(self, to: u32, value: &impl Serialize) -> Sent {
        self.send_bytes(to, &encode(value))
    }

    pub fn receive<T: DeserializeOwned>(self, from: u32) -> Sent<Option<T>> {
        Ok(decode(&self.receive_bytes(from)?))
    }

    /// Sends the values in [`PARTS`], so that the receiver reads one while the next is written.
    pub fn send_each(self, to: u32, values: impl Iterator<Item: Serialize> + Clone) -> Sent {
        let (in_each, mut values) = (values.clone().count().div_ceil(PARTS), values);
        let mut bytes = Vec::new();
        for _ in 0..PARTS {
            bytes.clear();
            for value in values.by_ref().take(in_each) {
                bytes = postcard::to_extend(&value, bytes).or(Err(Lost))?;
            }
            self.send_bytes(to, &bytes)?;
        }
        Ok(())
    }

    pub fn receive_each<T: DeserializeOwned + Default>(
        self,
        from: u32,
        mut take: impl FnMut(&T),
    ) -> Sent {
        let mut value = T::default();
        for _ in 0..PARTS {
            let bytes = self.receive_bytes(from)?;
            let mut reader = postcard::Deserializer::from_bytes(&bytes);
            while T::deserialize_in_place(&mut reader, &mut value).is_ok() {
                take(&value);
            }
        }
        Ok(())
    }

    pub fn discard_each(self, from: u32) -> Sent {
        (0..PARTS).try_for_each(|_| self.receive_bytes(from).map(drop))
    }

    /// This rank's place in a binomial tree: the ranks that it hears from in turn, and then the one that
    /// it tells. Only rank 0 tells none.
    pub fn tree(self) -> (impl Iterator<Item = u32>, Option<u32>) {
        let Self { rank, ranks, .. } = self;
        let below = self.steps().take_while(move |step| rank & step == 0);
        let above = rank.checked_sub(1).map(|before| rank & before);
        (below.map(move |step| rank + step).filter(move |&other| other < ranks), above)
    }

    /// Merges the ranks' values up that tree, in log p steps. Rank 0 gets the result.
    pub fn reduce<T: Serialize + DeserializeOwned>(
        self,
        mut value: T,
        merge: impl Fn(&mut T, T),
    ) -> Sent<Option<T>> {
        let (below, above) = self.tree();
        for from in below {
            self.receive(from)?.into_iter().for_each(|theirs| merge(&mut value, theirs));
        }
        match above {
            Some(to) => self.send(to, &value).map(|()| None),
            None => Ok(Some(value)),
        }
    }

    /// The powers of two below the number of ranks.
    pub fn steps(self) -> impl Iterator<Item = u32> {
        (0..u32::BITS).map(|power| 1 << power).take_while(move |&step| step < self.ranks)
    }
}

/// The messages that carry `length` bytes. No bytes take one too, like any other small number of them.
fn pieces(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..=length).step_by(MOST_BYTES_AT_ONCE).map(move |at| at..length.min(at + MOST_BYTES_AT_ONCE))
}

/// The encoding describes nothing, so ranks built with another version must not read it.
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&(VERSION, value)).unwrap_or_default()
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (version, rest): (&str, _) = postcard::take_from_bytes(bytes).ok()?;
    (version == VERSION).then(|| postcard::from_bytes(rest).ok())?
}
