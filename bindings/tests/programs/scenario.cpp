// Plays a scenario through the C functions, as examples/scenario.rs does through Rust's.
#include <flopsheet.h>
#include <mpi.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

static int rank, ranks;

static int amount(const std::string &numbers, int of_rank) {
  int base = 0, for_each_rank = 0;
  std::istringstream(numbers) >> base >> for_each_rank;
  return base + for_each_rank * of_rank;
}

static int ring(const std::string &numbers) {
  const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  std::vector<char> in(amount(numbers, left)), out(amount(numbers, rank));
  MPI_Request both[2];
  MPI_Irecv(in.data(), in.size(), MPI_BYTE, left, 0, MPI_COMM_WORLD, &both[0]);
  MPI_Isend(out.data(), out.size(), MPI_BYTE, right, 0, MPI_COMM_WORLD, &both[1]);
  return MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

static int play(std::istream &&line) {
  std::string verb, rest;
  int player = rank;
  double one = 1;
  if (line >> verb && verb == "only") line >> player >> verb;
  std::getline(line >> std::ws, rest);

  if (player != rank || verb.empty() || verb[0] == '#') return 0;
  if (verb == "push") return flopsheet_stage_push(flopsheet::stage(rest.c_str()));
  if (verb == "pop") return flopsheet_stage_pop();
  if (verb == "begin") return flopsheet_event_begin(flopsheet::event(rest.c_str()));
  if (verb == "end") return flopsheet_event_end(flopsheet::event(rest.c_str()));
  if (verb == "flops") return flopsheet_log_flops(amount(rest, rank));
  if (verb == "sleep") return usleep(1000 * amount(rest, rank));
  if (verb == "ring") return ring(rest);
  if (verb == "bcast") return MPI_Bcast(&one, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return verb != "allreduce" ||
         MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  if (flopsheet_init(&argc, &argv) != FLOPSHEET_OK || argc != 2) return 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::ifstream file(argv[1]);
  for (std::string line; std::getline(file, line);)
    if (play(std::istringstream(line)) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  return MPI_Finalize();
}
