/* MPI programs with planted waits: `ranks MODE MILLISECONDS`. Each round takes 20 ms of work, and one rank takes that much more.
   Work is sleep, so that four ranks fit on two CPUs. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, size, delay;
static char data[1 << 20];

static void work(int is_late) { usleep(1000 * (20 + (is_late ? delay : 0))); }
static void put(int to, int bytes) { MPI_Send(data, bytes, MPI_CHAR, to, 7, WORLD); }
static void get(int from, int bytes) { MPI_Recv(data, bytes, MPI_CHAR, from, 7, WORLD, MPI_STATUS_IGNORE); }

/* The reply keeps the two in step. */
static void pair(int late, int bytes) {
  work(rank == late);
  if (rank == 0) put(1, bytes), get(1, 8);
  else get(0, bytes), put(0, 8);
}

static void play(const char *mode) {
  if (!strcmp(mode, "sender")) pair(0, 8192);
  if (!strcmp(mode, "receiver")) pair(1, sizeof data);
  if (!strcmp(mode, "barrier")) work(rank == size - 1), MPI_Barrier(WORLD);
  if (!strcmp(mode, "waitall")) {
    MPI_Request requests[2];
    work(rank == 0);
    MPI_Irecv(data, 8192, MPI_CHAR, 1 - rank, 7, WORLD, &requests[0]);
    MPI_Isend(data + 8192, 8192, MPI_CHAR, 1 - rank, 7, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  if (!strcmp(mode, "probe") || !strcmp(mode, "wait")) {
    MPI_Request request;
    work(rank == 0);
    if (rank == 0) put(1, 8192), get(1, 8);
    else if (*mode == 'p') MPI_Probe(0, 7, WORLD, MPI_STATUS_IGNORE), get(0, 8192), put(0, 8);
    else MPI_Irecv(data, 8192, MPI_CHAR, 0, 7, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), put(0, 8);
  }
  if (!strcmp(mode, "farm")) {
    if (rank) work(0), put(0, 8), get(0, 8);
    else for (int worker = 1; worker < size; worker++) get(worker, 8), put(worker, 8);
  }
  if (!strcmp(mode, "chain")) {
    work(rank == 0);
    if (rank) get(rank - 1, 8192);
    if (rank < size - 1) put(rank + 1, 8192);
    MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
  }
  if (!strcmp(mode, "small"))
    for (int message = 0; message < 300; message++) rank ? (get(0, 8), put(0, 8)) : (put(1, 8), get(1, 8));
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  delay = atoi(words[2]);
  for (int round = 0; round < 50; round++) play(words[1]);
  return MPI_Finalize();
}
