//! The calls that take counts, and so have a large-count form from MPI 4 on.

macro_rules! calls_with_counts {
    ($suffix:tt) => {
        rows! { $suffix
            blocking Send Bsend Ssend Rsend (data: In, count: Count, of: Type, to: Int, tag: Int, comm: Comm)
                peer(to, comm) => message(count, of, to);
            immediate Isend Ibsend Issend Irsend (data: In, count: Count, of: Type, to: Int, tag: Int, comm: Comm)
                peer(to, comm) => message(count, of, to);
            persistent Send_init Bsend_init Ssend_init Rsend_init (data: In, count: Count, of: Type, to: Int, tag: Int, comm: Comm)
                peer(to, comm) => Persistent::send(count, of, to);

            blocking Recv (into: Out, count: Count, of: Type, from: Int, tag: Int, comm: Comm, status: Status)
                peer(from, comm) => only_time();
            immediate Irecv (into: Out, count: Count, of: Type, from: Int, tag: Int, comm: Comm)
                peer(from, comm) => only_time();
            persistent Recv_init (into: Out, count: Count, of: Type, from: Int, tag: Int, comm: Comm)
                peer(from, comm) => Persistent::Nothing;
            blocking Mrecv (into: Out, count: Count, of: Type, matched: Message, status: Status) NOBODY => only_time();
            immediate Imrecv (into: Out, count: Count, of: Type, matched: Message) NOBODY => only_time();

            blocking Sendrecv (data: In, count: Count, of: Type, to: Int, tag: Int, into: Out, room: Count, room_of: Type,
                from: Int, from_tag: Int, comm: Comm, status: Status) peer(from, comm) => message(count, of, to);
            blocking Sendrecv_replace (data: Out, count: Count, of: Type, to: Int, tag: Int, from: Int, from_tag: Int,
                comm: Comm, status: Status) peer(from, comm) => message(count, of, to);

            blocking Buffer_detach (buffer: Out, size: *mut Count) NOBODY => only_time();

            // A one-sided call is one message, of the size of what it touches at its target.
            blocking Put (data: In, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, win: Win)
                target(to) => message(count, of, to);
            immediate Rput (data: In, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, win: Win)
                target(to) => message(count, of, to);
            blocking Get (into: Out, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, win: Win)
                target(to) => message(count, of, to);
            immediate Rget (into: Out, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, win: Win)
                target(to) => message(count, of, to);
            blocking Accumulate (data: In, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, op: Op, win: Win)
                target(to) => message(count, of, to);
            immediate Raccumulate (data: In, n: Count, n_of: Type, to: Int, at: Aint, count: Count, of: Type, op: Op, win: Win)
                target(to) => message(count, of, to);
            blocking Get_accumulate (data: In, n: Count, n_of: Type, into: Out, room: Count, room_of: Type, to: Int, at: Aint,
                count: Count, of: Type, op: Op, win: Win) target(to) => message(count, of, to);
            immediate Rget_accumulate (data: In, n: Count, n_of: Type, into: Out, room: Count, room_of: Type, to: Int, at: Aint,
                count: Count, of: Type, op: Op, win: Win) target(to) => message(count, of, to);
            blocking Win_create (base: Out, size: Aint, unit: Displacement, info: Info, comm: Comm, win: *mut Win)
                NOBODY => only_time();
            blocking Win_allocate Win_allocate_shared (size: Aint, unit: Displacement, info: Info, comm: Comm, base: Out, win: *mut Win)
                NOBODY => only_time();

            // Wrapping these also keeps the messages that MPI-IO sends inside them out of the counts.
            blocking File_read File_read_all File_read_shared File_read_ordered
                (file: File, into: Out, count: Count, of: Type, status: Status) NOBODY => only_time();
            blocking File_write File_write_all File_write_shared File_write_ordered
                (file: File, data: In, count: Count, of: Type, status: Status) NOBODY => only_time();
            blocking File_read_at File_read_at_all (file: File, at: Offset, into: Out, count: Count, of: Type, status: Status)
                NOBODY => only_time();
            blocking File_write_at File_write_at_all (file: File, at: Offset, data: In, count: Count, of: Type, status: Status)
                NOBODY => only_time();
            blocking File_read_all_begin File_read_ordered_begin (file: File, into: Out, count: Count, of: Type) NOBODY => only_time();
            blocking File_write_all_begin File_write_ordered_begin (file: File, data: In, count: Count, of: Type) NOBODY => only_time();
            blocking File_read_at_all_begin (file: File, at: Offset, into: Out, count: Count, of: Type) NOBODY => only_time();
            blocking File_write_at_all_begin (file: File, at: Offset, data: In, count: Count, of: Type) NOBODY => only_time();
            immediate File_iread File_iread_all File_iread_shared (file: File, into: Out, count: Count, of: Type)
                NOBODY => only_time();
            immediate File_iwrite File_iwrite_all File_iwrite_shared (file: File, data: In, count: Count, of: Type)
                NOBODY => only_time();
            immediate File_iread_at File_iread_at_all (file: File, at: Offset, into: Out, count: Count, of: Type)
                NOBODY => only_time();
            immediate File_iwrite_at File_iwrite_at_all (file: File, at: Offset, data: In, count: Count, of: Type)
                NOBODY => only_time();
        }

        #[cfg(mpi_isendrecv)]
        rows! { $suffix
            immediate Isendrecv (data: In, count: Count, of: Type, to: Int, tag: Int, into: Out, room: Count, room_of: Type,
                from: Int, from_tag: Int, comm: Comm) peer(from, comm) => message(count, of, to);
            immediate Isendrecv_replace (data: Out, count: Count, of: Type, to: Int, tag: Int, from: Int, from_tag: Int, comm: Comm)
                peer(from, comm) => message(count, of, to);
        }

        #[cfg(mpi_own_buffers)]
        rows! { $suffix
            blocking Comm_detach_buffer (comm: Comm, buffer: Out, size: *mut Count) NOBODY => only_time();
            blocking Session_detach_buffer (session: ffi::MPI_Session, buffer: Out, size: *mut Count) NOBODY => only_time();
        }

        // Sizes come from the receiving side, which is valid with `MPI_IN_PLACE` too.
        collectives! { $suffix
            Allreduce Iallreduce (data: In, into: Out, count: Count, of: Type, op: Op) [comm] NOBODY, bytes_of_each(count, of);
            Allgather Iallgather (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type) [comm] NOBODY, bytes_of_each(count, of);
            Alltoall Ialltoall (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type) [comm] NOBODY, bytes_of_each(count, of);
            Allgatherv Iallgatherv (data: In, n: Count, n_of: Type, into: Out, counts: Counts, at: Displacements, of: Type) [comm]
                NOBODY, bytes_of_all(counts, of, comm);
            Reduce_scatter Ireduce_scatter (data: In, into: Out, counts: Counts, of: Type, op: Op) [comm]
                NOBODY, bytes_of_all(counts, of, comm);
            Reduce_scatter_block Ireduce_scatter_block (data: In, into: Out, count: Count, of: Type, op: Op) [comm]
                NOBODY, bytes_of_each(count, of);

            Bcast Ibcast (data: Out, count: Count, of: Type, root: Int) [comm] peer(root, comm);
            Reduce Ireduce (data: In, into: Out, count: Count, of: Type, op: Op, root: Int) [comm] peer(root, comm);
            Gather Igather (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type, root: Int) [comm] peer(root, comm);
            Scatter Iscatter (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type, root: Int) [comm] peer(root, comm);
            Gatherv Igatherv (data: In, n: Count, n_of: Type, into: Out, counts: Counts, at: Displacements, of: Type, root: Int)
                [comm] peer(root, comm);
            Scatterv Iscatterv (data: In, counts: Counts, at: Displacements, of: Type, into: Out, n: Count, n_of: Type, root: Int)
                [comm] peer(root, comm);
            Scan Iscan (data: In, into: Out, count: Count, of: Type, op: Op) [comm] NOBODY;
            Exscan Iexscan (data: In, into: Out, count: Count, of: Type, op: Op) [comm] NOBODY;
            Alltoallv Ialltoallv (data: In, ns: Counts, from: Displacements, n_of: Type,
                into: Out, counts: Counts, at: Displacements, of: Type) [comm] NOBODY;
            Alltoallw Ialltoallw (data: In, ns: Counts, from: Displacements, n_of: *const Type,
                into: Out, counts: Counts, at: Displacements, of: *const Type) [comm] NOBODY;

            Neighbor_allgather Ineighbor_allgather (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type) [comm] NOBODY;
            Neighbor_alltoall Ineighbor_alltoall (data: In, n: Count, n_of: Type, into: Out, count: Count, of: Type) [comm] NOBODY;
            Neighbor_allgatherv Ineighbor_allgatherv (data: In, n: Count, n_of: Type,
                into: Out, counts: Counts, at: Displacements, of: Type) [comm] NOBODY;
            Neighbor_alltoallv Ineighbor_alltoallv (data: In, ns: Counts, from: Displacements, n_of: Type,
                into: Out, counts: Counts, at: Displacements, of: Type) [comm] NOBODY;
            Neighbor_alltoallw Ineighbor_alltoallw (data: In, ns: Counts, from: *const Aint, n_of: *const Type,
                into: Out, counts: Counts, at: *const Aint, of: *const Type) [comm] NOBODY;
        }
    };
}

mod ordinary {
    use super::super::*;

    type Count = Int;
    type Counts = Ints;
    type Displacement = Int;
    type Displacements = Ints;
    calls_with_counts!([]);
}

#[cfg(mpi_large_counts)]
mod large {
    use super::super::*;

    type Count = ffi::MPI_Count;
    type Counts = *const ffi::MPI_Count;
    type Displacement = Aint;
    type Displacements = *const Aint;
    calls_with_counts!([_c]);
}
