/* Programs to watch and tune: `tunable MODE FAULT STEPS`. Each prints a checksum of its work, and on standard error
   its rate in its first second and in its last. The file `progress` counts its steps. */
#include "../scoreboard/programs/common.h"
#include <sched.h>
#include <time.h>

static _Atomic unsigned long checksum;
static _Atomic long done;
static double started, *finished;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void step(unsigned long result) {
  static int progress;
  char text[32];
  if (!progress) progress = open("progress", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  long count = done++;
  finished[count] = now();
  checksum += result;
  CHECK(pwrite(progress, text, sprintf(text, "%ld\n", count + 1), 0));
}

static void no_delay(int listener, int client) { set_option(client, IPPROTO_TCP, TCP_NODELAY, !a); }

static void answer(int socket) {
  long request[2];
  while (recv(socket, request, sizeof request, MSG_WAITALL) == sizeof request) {
    request[0] *= request[1];
    usleep(5000);
    CHECK(write(socket, request, sizeof *request));
  }
}

static void requests(void) {
  int socket = connect_to_child(no_delay, answer);
  for (long index = 0, reply; index < b; index++) {
    CHECK(write(socket, &index, sizeof index));
    CHECK(write(socket, &index, sizeof index));
    CHECK(read(socket, &reply, sizeof reply));
    step(reply);
  }
}

static void small_buffer(int listener, int client) {
  set_option(listener, IPPROTO_TCP, TCP_MAXSEG, 1400);
  if (a) set_option(listener, SOL_SOCKET, SO_RCVBUF, 4096);
}

static void swallow(int socket) { while (read(socket, buffer, sizeof buffer) > 0) {} }

static void stream(void) {
  int socket = connect_to_child(small_buffer, swallow);
  for (long index = 0; index < b; index++) step(write(socket, buffer, sizeof buffer));
}

OWN long crunch(long units, long index) { return compute(units), index * index; }

static void *crunch_half(void *half) {
  for (long index = (long)half; index < b; index += 2) step(crunch(5000, index));
  return NULL;
}

static void pinned(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(0, &one);
  if (a) CHECK(sched_setaffinity(0, sizeof one, &one));
  in_threads(2, crunch_half);
}

/* It pauses after each batch. The file `batch` gives their size, of which more than 4 gains nothing. */
static void batches(void) {
  for (long index = 0, size = 1; index < b; usleep(10000)) {
    FILE *file = fopen("batch", "r");
    if (fscanf(file, "%ld", &size) != 1) exit(1);
    fclose(file);
    for (long left = size < 4 ? size : 4; left-- && index < b;) step(index++);
  }
}

/* It flushes after each write while the file `fault` exists. */
static void episodes(void) {
  int log = open("log", O_WRONLY | O_CREAT, 0644);
  for (step(0); now() < started + b;) {
    if (access("fault", F_OK)) usleep(10000);
    else CHECK(write(log, buffer, 200) + fsync(log));
  }
}

OWN long nap(long index, long microseconds) { return usleep(microseconds), index; }

static void naps(void) {
  for (long index = 0; index < b; index++) step(nap(index, 4000)), usleep(4000);
}

static void churn(void) {
  for (long index = 0; index < b; index++) {
    char *volatile blocks[8];
    for (int block = 0; block < 8; block++) blocks[block] = memset(malloc(4 << 20), 1, 4 << 20);
    for (int block = 0; block < 8; block++) free(blocks[block]);
    step(index);
  }
}

int main(int count, char **words) {
  static const struct mode modes[] = {{"requests", requests}, {"stream", stream}, {"pinned", pinned}, {"batches", batches},
    {"episodes", episodes}, {"naps", naps}, {"churn", churn}, {0}};
  finished = calloc(1 << 22, sizeof *finished);
  started = now();
  int status = dispatch(count, words, modes);
  long first = 0, last = 0;
  for (long index = 0; index < done; index++) first += finished[index] < started + 1, last += finished[index] > finished[done - 1] - 1;
  printf("checksum %lu\n", checksum);
  fprintf(stderr, "%ld %ld\n", first, last);
  return status;
}
