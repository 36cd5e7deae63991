//! The calls that have one form only.

use super::*;

type NewComm = *mut Comm;
type Group = ffi::MPI_Group;
type Text = *const std::ffi::c_char;
type Words = *mut *mut std::ffi::c_char;

rows! { []
    blocking Start (request: Request) NOBODY => requests::started(request, 1);
    blocking Startall (count: Int, all: Request) NOBODY => requests::started(all, count);
    blocking Wait (request: Request, status: Status) requests::peer_of(request, 1) => only_time();
    blocking Waitall (count: Int, all: Request, statuses: Status) requests::peer_of(all, count) => only_time();
    blocking Waitany (count: Int, all: Request, which: OutInt, status: Status) requests::peer_of(all, count) => only_time();
    blocking Waitsome Testsome (count: Int, all: Request, done: OutInt, which: OutInt, statuses: Status)
        requests::peer_of(all, count) => only_time();
    blocking Test (request: Request, flag: OutInt, status: Status) requests::peer_of(request, 1) => only_time();
    blocking Testall (count: Int, all: Request, flag: OutInt, statuses: Status) requests::peer_of(all, count) => only_time();
    blocking Testany (count: Int, all: Request, which: OutInt, flag: OutInt, status: Status)
        requests::peer_of(all, count) => only_time();
    blocking Request_get_status (request: ffi::MPI_Request, flag: OutInt, status: Status)
        requests::peer_of(&raw const request, 1) => only_time();

    blocking Probe (from: Int, tag: Int, comm: Comm, status: Status) peer(from, comm) => only_time();
    blocking Iprobe (from: Int, tag: Int, comm: Comm, flag: OutInt, status: Status) peer(from, comm) => only_time();
    blocking Mprobe (from: Int, tag: Int, comm: Comm, matched: Message, status: Status) peer(from, comm) => only_time();
    blocking Improbe (from: Int, tag: Int, comm: Comm, flag: OutInt, matched: Message, status: Status) peer(from, comm) => only_time();

    blocking Barrier (comm: Comm) NOBODY => synchronising(const { synchronising_function("MPI_Barrier") }, comm, || Some(0));
    immediate Ibarrier (comm: Comm) NOBODY.in_collective() => only_time();

    blocking Fetch_and_op (data: In, into: Out, of: Type, to: Int, at: Aint, op: Op, win: Win) target(to) => message(1, of, to);
    blocking Compare_and_swap (data: In, expected: In, into: Out, of: Type, to: Int, at: Aint, win: Win)
        target(to) => message(1, of, to);
    blocking Win_fence Win_lock_all (mode: Int, win: Win) NOBODY => only_time();
    blocking Win_lock (kind: Int, to: Int, mode: Int, win: Win) target(to) => only_time();
    blocking Win_unlock Win_flush Win_flush_local (to: Int, win: Win) target(to) => only_time();
    blocking Win_unlock_all Win_flush_all Win_flush_local_all Win_sync Win_complete Win_wait (win: Win) NOBODY => only_time();
    blocking Win_post Win_start (group: Group, mode: Int, win: Win) NOBODY => only_time();
    blocking Win_test (win: Win, flag: OutInt) NOBODY => only_time();
    blocking Win_create_dynamic (info: Info, comm: Comm, win: *mut Win) NOBODY => only_time();
    blocking Win_set_info (win: Win, info: Info) NOBODY => only_time();
    blocking Win_free (win: *mut Win) NOBODY => only_time();

    blocking Comm_dup (comm: Comm, new: NewComm) NOBODY => only_time();
    immediate Comm_idup (comm: Comm, new: NewComm) NOBODY => only_time();
    blocking Comm_dup_with_info (comm: Comm, info: Info, new: NewComm) NOBODY => only_time();
    blocking Comm_split (comm: Comm, colour: Int, key: Int, new: NewComm) NOBODY => only_time();
    blocking Comm_split_type (comm: Comm, kind: Int, key: Int, info: Info, new: NewComm) NOBODY => only_time();
    blocking Comm_create (comm: Comm, group: Group, new: NewComm) NOBODY => only_time();
    blocking Comm_create_group (comm: Comm, group: Group, tag: Int, new: NewComm) NOBODY => only_time();
    blocking Intercomm_create (comm: Comm, leader: Int, bridge: Comm, other: Int, tag: Int, new: NewComm) NOBODY => only_time();
    blocking Intercomm_merge (comm: Comm, high: Int, new: NewComm) NOBODY => only_time();
    blocking Cart_create (comm: Comm, dimensions: Int, sizes: Ints, periodic: Ints, reorder: Int, new: NewComm)
        NOBODY => only_time();
    blocking Cart_sub (comm: Comm, kept: Ints, new: NewComm) NOBODY => only_time();
    blocking Graph_create (comm: Comm, nodes: Int, ends: Ints, edges: Ints, reorder: Int, new: NewComm) NOBODY => only_time();
    blocking Dist_graph_create (comm: Comm, count: Int, from: Ints, degrees: Ints, to: Ints, weights: Ints, info: Info,
        reorder: Int, new: NewComm) NOBODY => only_time();
    blocking Dist_graph_create_adjacent (comm: Comm, ins: Int, from: Ints, in_weights: Ints, outs: Int, to: Ints,
        out_weights: Ints, info: Info, reorder: Int, new: NewComm) NOBODY => only_time();
    blocking Comm_set_info (comm: Comm, info: Info) NOBODY => only_time();

    blocking Comm_spawn (program: Text, arguments: Words, most: Int, info: Info, root: Int, comm: Comm, new: NewComm,
        errors: OutInt) peer(root, comm) => spawning();
    blocking Comm_spawn_multiple (count: Int, programs: Words, arguments: *mut Words, most: Ints, infos: *const Info,
        root: Int, comm: Comm, new: NewComm, errors: OutInt) peer(root, comm) => spawning();
    blocking Comm_accept Comm_connect (port: Text, info: Info, root: Int, comm: Comm, new: NewComm) NOBODY => only_time();
    blocking Comm_join (socket: Int, new: NewComm) NOBODY => only_time();
    blocking Comm_disconnect (comm: *mut Comm) NOBODY => only_time();

    blocking File_open (comm: Comm, name: Text, mode: Int, info: Info, file: *mut File) NOBODY => only_time();
    blocking File_close (file: *mut File) NOBODY => only_time();
    blocking File_sync (file: File) NOBODY => only_time();
    blocking File_set_size File_preallocate (file: File, size: Offset) NOBODY => only_time();
    blocking File_delete (name: Text, info: Info) NOBODY => only_time();
    blocking File_get_size File_get_position_shared (file: File, bytes: *mut Offset) NOBODY => only_time();
    blocking File_seek File_seek_shared (file: File, at: Offset, from: Int) NOBODY => only_time();
    blocking File_set_info (file: File, info: Info) NOBODY => only_time();
    blocking File_set_atomicity (file: File, flag: Int) NOBODY => only_time();
    blocking File_read_all_end File_read_at_all_end File_read_ordered_end (file: File, into: Out, status: Status)
        NOBODY => only_time();
    blocking File_write_all_end File_write_at_all_end File_write_ordered_end (file: File, data: In, status: Status)
        NOBODY => only_time();
    blocking File_set_view (file: File, at: Offset, of: Type, layout: Type, encoding: Text, info: Info)
        NOBODY => only_time();
}

#[cfg(mpi_persistent_collectives)]
rows! { [] persistent Barrier_init (comm: Comm, info: Info) NOBODY.in_collective() => Persistent::Nothing; }

#[cfg(mpi_sessions)]
rows! { []
    immediate Comm_idup_with_info (comm: Comm, info: Info, new: NewComm) NOBODY => only_time();
    blocking Comm_create_from_group (group: Group, tag: Text, info: Info, errors: ffi::MPI_Errhandler, new: NewComm)
        NOBODY => only_time();
    blocking Intercomm_create_from_groups (ours: Group, leader: Int, theirs: Group, other: Int, tag: Text, info: Info,
        errors: ffi::MPI_Errhandler, new: NewComm) NOBODY => only_time();
    blocking Session_finalize (session: *mut ffi::MPI_Session) NOBODY => only_time();
}

#[cfg(mpi_own_buffers)]
rows! { []
    blocking Buffer_flush () NOBODY => only_time();
    blocking Comm_flush_buffer (comm: Comm) NOBODY => only_time();
    blocking Session_flush_buffer (session: ffi::MPI_Session) NOBODY => only_time();
    immediate Buffer_iflush () NOBODY => only_time();
    immediate Comm_iflush_buffer (comm: Comm) NOBODY => only_time();
    immediate Session_iflush_buffer (session: ffi::MPI_Session) NOBODY => only_time();
}

#[cfg(mpi_many_statuses)]
rows! { []
    blocking Request_get_status_all (count: Int, all: *const ffi::MPI_Request, flag: OutInt, statuses: Status)
        requests::peer_of(all, count) => only_time();
    blocking Request_get_status_any Request_get_status_some (count: Int, all: *const ffi::MPI_Request, first: OutInt,
        second: OutInt, statuses: Status) requests::peer_of(all, count) => only_time();
}

#[cfg(mpi_partitions)]
rows! { []
    persistent Psend_init (data: In, parts: Int, count: ffi::MPI_Count, of: Type, to: Int, tag: Int, comm: Comm, info: Info)
        peer(to, comm) => Persistent::send(i64::from(parts).saturating_mul(count), of, to);
    persistent Precv_init (into: Out, parts: Int, count: ffi::MPI_Count, of: Type, from: Int, tag: Int, comm: Comm, info: Info)
        peer(from, comm) => Persistent::Nothing;
    blocking Pready (part: Int, request: ffi::MPI_Request) NOBODY => only_time();
    blocking Pready_range (first: Int, last: Int, request: ffi::MPI_Request) NOBODY => only_time();
    blocking Pready_list (count: Int, parts: Ints, request: ffi::MPI_Request) NOBODY => only_time();
    blocking Parrived (request: ffi::MPI_Request, part: Int, flag: OutInt) NOBODY => only_time();
}

interpose!(MPI_Request_free(request: Request), |next| {
    requests::forget(request);
    next()(request)
});

interpose!(MPI_Type_free(of: *mut Type), |next| {
    requests::forget_type(of);
    next()(of)
});
