//! The calls that have one form only.

use super::*;

type NewComm = *mut Comm;
type Group = ffi::MPI_Group;
type Text = *const std::ffi::c_char;
type Words = *mut *mut std::ffi::c_char;

rows! { []
    blocking Start (request: Request) NOBODY => requests::started(request, 1);
    blocking Startall (count: Int, all: Request) NOBODY => requests::started(all, count);
    waiting Wait (request: Request) requests::peer_of(request, 1) => (Wait::for_all(request, 1), 1, || None);
    waiting Waitall (count: Int, all: Request) requests::peer_of(all, count) => (Wait::for_all(all, count), count, || None);
    waiting Waitany (count: Int, all: Request, which: OutInt)
        requests::peer_of(all, count) => (Wait::for_any(all, count), 1, || Some(array(which, 1)));
    waiting Waitsome (count: Int, all: Request, done: OutInt, which: OutInt)
        requests::peer_of(all, count) => (Wait::for_any(all, count), count, || Some(array(which, (*done).max(0) as u32)));
    polling Testsome (count: Int, all: Request, done: OutInt, which: OutInt, statuses: Status)
        requests::peer_of(all, count) => *done != 0;
    polling Test (request: Request, flag: OutInt, status: Status) requests::peer_of(request, 1) => *flag != 0;
    polling Testall (count: Int, all: Request, flag: OutInt, statuses: Status) requests::peer_of(all, count) => *flag != 0;
    polling Testany (count: Int, all: Request, which: OutInt, flag: OutInt, status: Status)
        requests::peer_of(all, count) => *flag != 0;
    polling Request_get_status (request: ffi::MPI_Request, flag: OutInt, status: Status)
        requests::peer_of(&raw const request, 1) => *flag != 0;

    blocking Probe (from: Int, tag: Int, comm: Comm, status: Status) peer(from, comm) => only(Purpose::Message);
    polling Iprobe (from: Int, tag: Int, comm: Comm, flag: OutInt, status: Status) peer(from, comm) => *flag != 0;
    blocking Mprobe (from: Int, tag: Int, comm: Comm, matched: Message, status: Status) peer(from, comm) => only(Purpose::Message);
    polling Improbe (from: Int, tag: Int, comm: Comm, flag: OutInt, matched: Message, status: Status) peer(from, comm) => *flag != 0;

    blocking Barrier (comm: Comm) NOBODY => barrier(comm);
    immediate Ibarrier (comm: Comm) NOBODY => barrier(comm);

    blocking Fetch_and_op (data: In, into: Out, of: Type, to: Int, at: Aint, op: Op, win: Win) target(to) => buffered(access(1, of, to, win));
    blocking Compare_and_swap (data: In, expected: In, into: Out, of: Type, to: Int, at: Aint, win: Win)
        target(to) => buffered(access(1, of, to, win));
    blocking Win_fence (mode: Int, win: Win) NOBODY => completing_together();
    blocking Win_lock_all (mode: Int, win: Win) NOBODY => completing();
    blocking Win_lock (kind: Int, to: Int, mode: Int, win: Win) target(to) => completing();
    blocking Win_unlock Win_flush Win_flush_local (to: Int, win: Win) target(to) => completing();
    blocking Win_unlock_all Win_flush_all Win_flush_local_all Win_sync Win_complete Win_wait (win: Win) NOBODY => completing();
    blocking Win_post (group: Group, mode: Int, win: Win) NOBODY => local();
    blocking Win_start (group: Group, mode: Int, win: Win) NOBODY => completing();
    polling Win_test (win: Win, flag: OutInt) NOBODY => *flag != 0;
    blocking Win_create_dynamic (info: Info, comm: Comm, win: *mut Win) NOBODY => together();
    blocking Win_set_info (win: Win, info: Info) NOBODY => together();
    blocking Win_free (win: *mut Win) NOBODY => {
        crate::mpi::forget_handles();
        together()
    };

    blocking Comm_dup (comm: Comm, new: NewComm) NOBODY => together();
    immediate Comm_idup (comm: Comm, new: NewComm) NOBODY => together();
    blocking Comm_dup_with_info (comm: Comm, info: Info, new: NewComm) NOBODY => together();
    blocking Comm_split (comm: Comm, colour: Int, key: Int, new: NewComm) NOBODY => together();
    blocking Comm_split_type (comm: Comm, kind: Int, key: Int, info: Info, new: NewComm) NOBODY => together();
    blocking Comm_create (comm: Comm, group: Group, new: NewComm) NOBODY => together();
    blocking Comm_create_group (comm: Comm, group: Group, tag: Int, new: NewComm) NOBODY => together();
    blocking Intercomm_create (comm: Comm, leader: Int, bridge: Comm, other: Int, tag: Int, new: NewComm) NOBODY => together();
    blocking Intercomm_merge (comm: Comm, high: Int, new: NewComm) NOBODY => together();
    blocking Cart_create (comm: Comm, dimensions: Int, sizes: Ints, periodic: Ints, reorder: Int, new: NewComm)
        NOBODY => together();
    blocking Cart_sub (comm: Comm, kept: Ints, new: NewComm) NOBODY => together();
    blocking Graph_create (comm: Comm, nodes: Int, ends: Ints, edges: Ints, reorder: Int, new: NewComm) NOBODY => together();
    blocking Dist_graph_create (comm: Comm, count: Int, from: Ints, degrees: Ints, to: Ints, weights: Ints, info: Info,
        reorder: Int, new: NewComm) NOBODY => together();
    blocking Dist_graph_create_adjacent (comm: Comm, ins: Int, from: Ints, in_weights: Ints, outs: Int, to: Ints,
        out_weights: Ints, info: Info, reorder: Int, new: NewComm) NOBODY => together();
    blocking Comm_set_info (comm: Comm, info: Info) NOBODY => together();

    blocking Comm_spawn (program: Text, arguments: Words, most: Int, info: Info, root: Int, comm: Comm, new: NewComm,
        errors: OutInt) peer(root, comm) => spawning();
    blocking Comm_spawn_multiple (count: Int, programs: Words, arguments: *mut Words, most: Ints, infos: *const Info,
        root: Int, comm: Comm, new: NewComm, errors: OutInt) peer(root, comm) => spawning();
    blocking Comm_accept Comm_connect (port: Text, info: Info, root: Int, comm: Comm, new: NewComm) NOBODY => together();
    blocking Comm_join (socket: Int, new: NewComm) NOBODY => together();
    blocking Comm_disconnect (comm: *mut Comm) NOBODY => together();

    blocking File_open (comm: Comm, name: Text, mode: Int, info: Info, file: *mut File) NOBODY => only(Purpose::File);
    blocking File_close (file: *mut File) NOBODY => only(Purpose::File);
    blocking File_sync (file: File) NOBODY => only(Purpose::File);
    blocking File_set_size File_preallocate (file: File, size: Offset) NOBODY => only(Purpose::File);
    blocking File_delete (name: Text, info: Info) NOBODY => only(Purpose::File);
    blocking File_get_size File_get_position_shared (file: File, bytes: *mut Offset) NOBODY => only(Purpose::File);
    blocking File_seek File_seek_shared (file: File, at: Offset, from: Int) NOBODY => only(Purpose::File);
    blocking File_set_info (file: File, info: Info) NOBODY => only(Purpose::File);
    blocking File_set_atomicity (file: File, flag: Int) NOBODY => only(Purpose::File);
    blocking File_read_all_end File_read_at_all_end File_read_ordered_end (file: File, into: Out, status: Status)
        NOBODY => only(Purpose::File);
    blocking File_write_all_end File_write_at_all_end File_write_ordered_end (file: File, data: In, status: Status)
        NOBODY => only(Purpose::File);
    blocking File_set_view (file: File, at: Offset, of: Type, layout: Type, encoding: Text, info: Info)
        NOBODY => only(Purpose::File);
}

#[cfg(mpi_persistent_collectives)]
rows! { [] persistent Barrier_init (comm: Comm, info: Info) NOBODY => (Persistent::Only(Purpose::Synchronising), || barrier(comm)); }

#[cfg(mpi_sessions)]
rows! { []
    immediate Comm_idup_with_info (comm: Comm, info: Info, new: NewComm) NOBODY => together();
    blocking Comm_create_from_group (group: Group, tag: Text, info: Info, errors: ffi::MPI_Errhandler, new: NewComm)
        NOBODY => together();
    blocking Intercomm_create_from_groups (ours: Group, leader: Int, theirs: Group, other: Int, tag: Text, info: Info,
        errors: ffi::MPI_Errhandler, new: NewComm) NOBODY => together();
    blocking Session_finalize (session: *mut ffi::MPI_Session) NOBODY => together();
}

#[cfg(mpi_own_buffers)]
rows! { []
    blocking Buffer_flush () NOBODY => completing();
    blocking Comm_flush_buffer (comm: Comm) NOBODY => completing();
    blocking Session_flush_buffer (session: ffi::MPI_Session) NOBODY => completing();
    immediate Buffer_iflush () NOBODY => completing();
    immediate Comm_iflush_buffer (comm: Comm) NOBODY => completing();
    immediate Session_iflush_buffer (session: ffi::MPI_Session) NOBODY => completing();
}

#[cfg(mpi_many_statuses)]
rows! { []
    polling Request_get_status_all (count: Int, all: *const ffi::MPI_Request, flag: OutInt, statuses: Status)
        requests::peer_of(all, count) => *flag != 0;
    polling Request_get_status_any (count: Int, all: *const ffi::MPI_Request, which: OutInt, flag: OutInt, status: Status)
        requests::peer_of(all, count) => *flag != 0;
    polling Request_get_status_some (count: Int, all: *const ffi::MPI_Request, done: OutInt, which: OutInt, statuses: Status)
        requests::peer_of(all, count) => *done != 0;
}

#[cfg(mpi_partitions)]
rows! { []
    persistent Psend_init (data: In, parts: Int, count: ffi::MPI_Count, of: Type, to: Int, tag: Int, comm: Comm, info: Info)
        peer(to, comm) => {
            let count = i64::from(parts).saturating_mul(count);
            (Persistent::send(count, of, to, comm), move || message(count, of, to, comm))
        };
    persistent Precv_init (into: Out, parts: Int, count: ffi::MPI_Count, of: Type, from: Int, tag: Int, comm: Comm, info: Info)
        peer(from, comm) => (Persistent::RECEIVE, || receive((i64::from(parts).saturating_mul(count), of), (from, comm), null()));
    blocking Pready (part: Int, request: ffi::MPI_Request) NOBODY => local();
    blocking Pready_range (first: Int, last: Int, request: ffi::MPI_Request) NOBODY => local();
    blocking Pready_list (count: Int, parts: Ints, request: ffi::MPI_Request) NOBODY => local();
    polling Parrived (request: ffi::MPI_Request, part: Int, flag: OutInt) NOBODY => *flag != 0;
}

interpose!(MPI_Request_free(request: Request), |next| {
    requests::forget(request);
    next()(request)
});

interpose!(MPI_Type_free(of: *mut Type), |next| {
    requests::forget_type(of);
    next()(of)
});
