/* Faults that were written after the rules had been tuned. */
#include "common.h"

/* a: whether each line is flushed to the kernel; b: thousands of lines. */
OWN static void emit_line(FILE *file, long number) {
  fputs("a line of a report\n", file), fputc('0' + number % 10, file);
  if (a) CHECK(fflush(file));
}
static void lines(void) {
  FILE *file = fopen("out", "w");
  for (long line = 0; line < b * 1000; line++) {
    emit_line(file, line);
    if (line % 1000 == 0) compute(500000 / b);
  }
}

/* a: percent of the work that is done as the writer. */
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
OWN static void rebuild_index(void) {
  if (a) pthread_rwlock_wrlock(&rwlock), compute(10 * a), pthread_rwlock_unlock(&rwlock);
  compute(0);
}
static void *index_worker(void *unused) {
  for (int round = 0; round < 400; round++) rebuild_index(), compute(10 * (100 - a));
  return unused;
}
static void rwlocks(void) { in_threads(3, index_worker); }

/* a: percent of the work that two processes do under a file lock. */
OWN static void update_spool(int file) { CHECK(flock(file, LOCK_EX)); compute(20 * a); CHECK(flock(file, LOCK_UN)); }
static void file_locks(void) {
  int child = fork(), file = open("text", O_RDONLY);
  for (int round = 0; round < 300; round++) update_spool(file), compute(20 * (100 - a));
  if (child) wait(NULL);
}

/* a: whether each frame is allocated afresh; b: frames. */
OWN static void render_frame(char *frame) { memset(frame, 1, 40 << 20), frame[0] = 2; }
static void frames(void) {
  char *frame = malloc(40 << 20);
  for (long round = 0; round < b; round++) {
    if (a) free(frame), frame = malloc(40 << 20);
    render_frame(frame), compute(500000 / b);
  }
}

/* a: the first process's percent of the work. */
static void processes(void) {
  for (int index = 0; index < 2; index++)
    if (fork() == 0) compute((index ? 100 - a : a) * 12000), exit(0);
  while (wait(NULL) > 0) continue;
}

/* a: whether the schedule is static; b: the power by which later rows cost more. */
static void triangle(void) {
  for (int round = 0; round < 20; round++) {
#pragma omp parallel for num_threads(2) schedule(static, a ? 50 : 1)
    for (long row = 0; row < 100; row++) compute(b == 1 ? 12 * row : row * row * row / 400);
  }
}

/* a: whether each change is flushed; b: changes. */
OWN static void commit_page(char *page) {
  page[0]++;
  if (a) CHECK(msync(page, 4096, MS_SYNC));
}
static void msyncs(void) {
  int file = open("out", O_RDWR | O_CREAT, 0644);
  CHECK(write(file, buffer, 1 << 16));
  char *pages = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (long change = 0; change < b; change++) commit_page(pages + change % 16 * 4096), compute(500000 / b);
}

/* a: the sender's buffer in bytes, or 0 to leave it to the kernel; b: MiB. */
static void send_buffer(int listener, int client) {
  (void)listener, set_option(client, IPPROTO_TCP, TCP_MAXSEG, 8000);
  if (a) set_option(client, SOL_SOCKET, SO_SNDBUF, a);
}
static void discard(int socket) { while (recv(socket, buffer, sizeof buffer, 0) > 0) continue; }
static void export(void) {
  int socket = connect_to_child(send_buffer, discard);
  for (long sent = 0; sent < b; sent++) CHECK(send(socket, buffer, 1 << 20, 0));
  close(socket), wait(NULL);
}

int main(int count, char **words) {
  return dispatch(count, words, (struct mode[]){
      {"lines", lines}, {"rwlocks", rwlocks}, {"file_locks", file_locks}, {"frames", frames}, {"processes", processes},
      {"triangle", triangle}, {"msyncs", msyncs}, {"export", export}, {0}});
}
