//! A communicator of our own, and the few things that we send over it.

use std::ffi::c_int;
use std::time::{Duration, Instant};

use mpi::ffi::{self, MPI_Comm};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// MPI's counts are `int`s.
const MOST_BYTES_AT_ONCE: usize = 1 << 30;

/// It may be used only while MPI runs, which is all that the `unsafe` blocks here rely on.
#[derive(Clone, Copy)]
pub(super) struct Channel {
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
        // SAFETY: passed on to the caller. The group is freed.
        unsafe {
            let (mut group, mut new) = (ffi::RSMPI_GROUP_NULL, ffi::RSMPI_COMM_NULL);
            ffi::PMPI_Comm_group(comm, &raw mut group);
            ffi::PMPI_Comm_create(comm, group, &raw mut new);
            ffi::PMPI_Group_free(&raw mut group);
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

    pub fn barrier(self) {
        // SAFETY: see the type's note.
        unsafe { ffi::PMPI_Barrier(self.comm) };
    }

    /// The greatest of each value over all ranks. A rank that comes long before the others sleeps,
    /// so as not to take a core from them.
    pub fn greatest<const N: usize>(self, own: [i64; N]) -> [i64; N] {
        let (mut all, mut done, started) = ([0; N], 0, Instant::now());
        // SAFETY: see the type's note. Both arrays outlive the request.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::PMPI_Iallreduce(
                own.as_ptr().cast(),
                all.as_mut_ptr().cast(),
                N as c_int,
                ffi::RSMPI_INT64_T,
                ffi::RSMPI_MAX,
                self.comm,
                &raw mut request,
            );
            while ffi::PMPI_Test(&raw mut request, &raw mut done, ffi::RSMPI_STATUS_IGNORE) == 0
                && done == 0
            {
                if started.elapsed() > Duration::from_millis(2) {
                    std::thread::sleep(Duration::from_micros(100));
                }
            }
        }
        all
    }

    /// One message of exactly these bytes.
    pub fn send_raw(self, to: u32, bytes: &[u8]) {
        // SAFETY: see the type's note. The length is the slice's.
        unsafe {
            ffi::PMPI_Send(
                bytes.as_ptr().cast(),
                bytes.len() as c_int,
                ffi::RSMPI_UINT8_T,
                to as c_int,
                0,
                self.comm,
            )
        };
    }

    pub fn receive_raw(self, from: u32, bytes: &mut [u8]) {
        // SAFETY: see the type's note. The length is the slice's.
        unsafe {
            ffi::PMPI_Recv(
                bytes.as_mut_ptr().cast(),
                bytes.len() as c_int,
                ffi::RSMPI_UINT8_T,
                from as c_int,
                0,
                self.comm,
                ffi::RSMPI_STATUS_IGNORE,
            );
        }
    }

    pub fn send_bytes(self, to: u32, bytes: &[u8]) {
        self.send_raw(to, &(bytes.len() as u64).to_le_bytes());
        bytes.chunks(MOST_BYTES_AT_ONCE).for_each(|chunk| self.send_raw(to, chunk));
    }

    pub fn receive_bytes(self, from: u32) -> Vec<u8> {
        let mut length = [0; 8];
        self.receive_raw(from, &mut length);
        let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
        bytes.chunks_mut(MOST_BYTES_AT_ONCE).for_each(|chunk| self.receive_raw(from, chunk));
        bytes
    }

    /// Gives every rank the value of `root`.
    pub fn broadcast<T: Serialize + DeserializeOwned>(self, root: u32, value: &T) -> Option<T> {
        let broadcast = |bytes: &mut [u8]| {
            // SAFETY: see the type's note. The length is the slice's, and the same on all ranks.
            unsafe {
                ffi::PMPI_Bcast(
                    bytes.as_mut_ptr().cast(),
                    bytes.len() as c_int,
                    ffi::RSMPI_UINT8_T,
                    root as c_int,
                    self.comm,
                )
            };
        };
        let mut bytes = encode(value);
        let mut length = (bytes.len() as u64).to_le_bytes();
        broadcast(&mut length);
        bytes.resize(u64::from_le_bytes(length) as usize, 0);
        broadcast(&mut bytes);
        decode(&bytes)
    }

    /// Merges the ranks' values up a binomial tree, in log p steps. Rank 0 gets the result.
    pub fn reduce<T: Serialize + DeserializeOwned>(
        self,
        mut value: T,
        merge: impl Fn(&mut T, T),
    ) -> Option<T> {
        for step in (0..u32::BITS).map(|power| 1 << power).take_while(|&step| step < self.ranks) {
            if self.rank & step != 0 {
                self.send_bytes(self.rank - step, &encode(&value));
                return None;
            }
            if self.rank + step < self.ranks
                && let Some(theirs) = decode(&self.receive_bytes(self.rank + step))
            {
                merge(&mut value, theirs);
            }
        }
        Some(value)
    }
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
