/* The faults that the rules were tuned on, and some healthy programs. */
#include "common.h"

/* a: bytes in a call; b: KiB in all. */
OWN static void read_records(int file, long bytes) {
  for (long done = 0; done < bytes; done += a) CHECK(read(file, buffer, a));
}
static void reads(void) {
  int file = open("data", O_RDONLY);
  for (int round = 0; round < 100; round++) read_records(file, b * 1024 / 100), compute(5000);
}

OWN static void write_records(int file, long bytes) {
  for (long done = 0; done < bytes; done += a) CHECK(write(file, buffer, a));
}
static void writes(void) {
  int file = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  for (int round = 0; round < 100; round++) write_records(file, b * 1024 / 100), compute(5000);
  unlink("out");
}

/* a: whether to flush each record; b: records. */
OWN static void append_log(int file, int flush) {
  CHECK(write(file, buffer, 200));
  if (flush) CHECK(fsync(file));
}
static void log_records(int flags, int flush, long units) {
  int file = open("out", O_WRONLY | O_CREAT | O_TRUNC | flags, 0644);
  for (long record = 0; record < b; record++) append_log(file, flush), compute(units / b);
  unlink("out");
}
static void fsyncs(void) { log_records(0, a, 500000); }
static void dsyncs(void) { log_records(a ? O_DSYNC : 0, 0, 500000); }
static void late_fsyncs(void) { compute(300000), log_records(0, a, 0), compute(200000); }

/* a: percent of the work that is done under the lock. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
OWN static void update_table(void) { pthread_mutex_lock(&mutex), compute(5 * a), pthread_mutex_unlock(&mutex), compute(0); }
static void *mutex_worker(void *unused) {
  for (long round = 0; round < 2400 / b; round++) update_table(), compute(5 * (100 - a));
  return unused;
}
static void mutexes(void) { in_threads(b, mutex_worker); }

static pthread_spinlock_t spinlock;
OWN static void update_counter(void) { pthread_spin_lock(&spinlock), compute(a), pthread_spin_unlock(&spinlock), compute(0); }
static void *spin_worker(void *unused) {
  for (int round = 0; round < 6000; round++) update_counter(), compute(100 - a);
  return unused;
}
static void spins(void) { pthread_spin_init(&spinlock, 0), in_threads(2, spin_worker); }

/* a: whether to map the scratch space afresh; b: rounds. */
OWN static void fill_scratch(volatile char *scratch) {
  for (long offset = 0; offset < 4 << 20; offset += 4096) scratch[offset] = 1;
}
static void faults(void) {
  char *scratch = NULL;
  for (long round = 0; round < b; round++) {
    if (a && scratch) munmap(scratch, 4 << 20);
    if (a || !scratch) scratch = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fill_scratch(scratch), compute(500000 / b);
  }
}

/* a: the first worker's percent of the work; b: rounds, with a barrier after each. */
static pthread_barrier_t barrier;
static void *sharing_worker(void *index) {
  for (long round = 0; round < b; round++) {
    compute((index ? 100 - a : a) * 12000 / b);
    if (b > 1) pthread_barrier_wait(&barrier);
  }
  return NULL;
}
static void shares(void) { pthread_barrier_init(&barrier, NULL, 2), in_threads(2, sharing_worker); }

/* a: threads; b: milliseconds of work in all. */
static void *plain_worker(void *unused) { return compute(b * 1000 / a), unused; }
static void work(void) { in_threads(a, plain_worker); }

/* a: KiB in a direct read; b: MiB in all. */
OWN static void load_block(int file, long offset) { CHECK(pread(file, buffer, a * 1024, offset % (64 << 20))); }
static void direct(void) {
  int file = open("cold", O_RDONLY | O_DIRECT);
  for (long offset = 0; offset < b << 20; offset += a * 1024) load_block(file, offset), compute(400000 * a / (b << 10));
}

/* a: whether Nagle's algorithm is on; b: requests. */
static void nodelay(int listener, int client) { (void)listener, set_option(client, IPPROTO_TCP, TCP_NODELAY, !a); }
static void answer(int socket) {
  while (recv(socket, buffer, 100, MSG_WAITALL) == 100) CHECK(send(socket, buffer, 10, 0));
}
OWN static void call_server(int socket) {
  CHECK(send(socket, buffer, 20, 0));
  CHECK(send(socket, buffer, 80, 0));
  CHECK(recv(socket, buffer, 10, MSG_WAITALL));
}
static void requests(void) {
  int socket = connect_to_child(nodelay, answer);
  for (long request = 0; request < b; request++) call_server(socket), compute(500000 / b);
}

/* b: MiB to send. */
static void drain(int socket) { while (recv(socket, buffer, sizeof buffer, 0) > 0) continue; }
OWN static void upload(int socket) {
  for (long sent = 0; sent < b * 16; sent++) CHECK(send(socket, buffer, 1 << 16, 0));
  shutdown(socket, SHUT_WR), wait(NULL);
}
/* a: the receiver's buffer in bytes, or 0 to leave it to the kernel. */
static void receive_buffer(int listener, int client) { if ((void)client, a) set_option(listener, SOL_SOCKET, SO_RCVBUF, a); }
static void window(void) { upload(connect_to_child(receive_buffer, drain)); }

static void transfer(void) { upload(connect_to_child(receive_buffer, drain)), compute(500000); }

static void slow_drain(int socket) { while (recv(socket, buffer, 1 << 16, MSG_WAITALL) > 0) compute(200); }
static void slow_reader(void) { upload(connect_to_child(receive_buffer, slow_drain)); }

/* a: threads that wait for work that never comes; b: milliseconds of the main thread's own. */
static pthread_cond_t wanted = PTHREAD_COND_INITIALIZER;
static void *idle_worker(void *unused) { return pthread_mutex_lock(&mutex), pthread_cond_wait(&wanted, &mutex), unused; }
static void pool(void) {
  pthread_t thread;
  for (long index = 0; index < a; index++) pthread_create(&thread, NULL, idle_worker, NULL);
  for (int round = 0; round < 100; round++) compute(b * 10), usleep(b < 1000 ? 10000 : 0);
}

/* Touches a MiB once, then computes for b milliseconds. */
static void start_up(void) { memset(mmap(NULL, a << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, a << 20), compute(b * 1000); }

int main(int count, char **words) {
  return dispatch(count, words, (struct mode[]){
      {"reads", reads}, {"writes", writes}, {"fsyncs", fsyncs}, {"dsyncs", dsyncs}, {"late_fsyncs", late_fsyncs}, {"mutexes", mutexes},
      {"spins", spins}, {"faults", faults}, {"shares", shares}, {"work", work}, {"direct", direct}, {"requests", requests},
      {"window", window}, {"transfer", transfer}, {"slow_reader", slow_reader}, {"pool", pool}, {"start_up", start_up}, {0}});
}
