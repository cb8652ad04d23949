// Makes a seeded mix of calls on a few files. It prints all that it can observe of them, so any
// difference that buffering makes shows in its output or in the files.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTORS = 5 };
static const char *names[] = {"a", "b", "c"};
static int descriptors[DESCRIPTORS];
static FILE *stream;
static char bytes[100000];

static int below(int bound) { return rand() % bound; }

static void observe(const char *start, long count) {
  unsigned digest = 0;
  for (long index = 0; index < count; index++) digest = digest * 31 + start[index];
  printf("%ld %u\n", count, digest);
}

static int open_any(void) {
  int modes[] = {O_RDWR, O_RDWR, O_RDWR | O_APPEND, O_WRONLY, O_RDONLY};
  return open(names[below(3)], modes[below(5)] | O_CREAT | (below(30) ? 0 : O_TRUNC), 0644);
}

static void *write_small(void *descriptor) {
  long total = 0;
  for (int count = below(80); count > 0; count--)
    total += write(*(int *)descriptor, bytes + below(1000), below(40));
  return (void *)total;
}

static void in_child(int descriptor) {
  int way = below(4);
  if (way == 0) { write_small(&descriptor); _exit(0); }
  if (way == 1) { write_small(&descriptor); execl("/bin/sh", "sh", "-c", "cksum a b >>c", NULL); }
  if (way == 2) { write_small(&descriptor); exit(0); }
  write_small(&descriptor);
  raise(SIGKILL);
}

static void one_step(void) {
  static char seen[100000];
  int place = below(DESCRIPTORS), descriptor = descriptors[place];
  int other = descriptors[below(DESCRIPTORS)];
  struct stat about;
  struct iovec parts[] = {{bytes, 7}, {bytes + 50, 9}};
  pthread_t thread;
  void *total;
  switch (below(32)) {
  case 0 ... 6: printf("%ld\n", (long)write_small(&descriptor)); break;
  case 7 ... 9: {
    long count = 0, length = 1 + below(30);
    for (int left = below(200); left > 0; left--) {
      long got = read(descriptor, seen + count, length);
      count += got > 0 ? got : 0;
    }
    observe(seen, count);
    break;
  }
  case 10:
    for (int left = below(99); left > 0 && read(descriptor, seen, 5) == 5; left--) write(other, seen, 5);
    break;
  case 11: printf("%ld\n", write(descriptor, bytes, below(sizeof bytes))); break;
  case 12: printf("%ld\n", lseek(descriptor, 0, SEEK_CUR)); break;
  case 13: lseek(descriptor, below(3000), SEEK_SET); break;
  case 14: pwrite(descriptor, bytes, 20, below(3000)); break;
  case 15: observe(seen, pread(descriptor, seen, sizeof seen, 0)); break;
  case 16: writev(descriptor, parts, 2); break;
  case 17: fstat(descriptor, &about); printf("%ld\n", about.st_size); break;
  case 18: if (!stat(names[below(3)], &about)) printf("%ld\n", about.st_size); break;
  case 19: close(descriptor); descriptors[place] = below(2) || other == descriptor ? open_any() : dup(other); break;
  case 20: dup2(other, descriptor); break;
  case 21: ftruncate(descriptor, below(5000)); break;
  case 22:
    for (int left = below(60); left > 0; left--) { fprintf(stream, "%d,", left); fflush(stream); }
    break;
  case 23:
    printf("%ld\n", ftell(stream));
    if (below(2)) { fclose(stream); stream = below(2) ? fopen(names[below(3)], "a+") : fdopen(open("a", O_RDWR), "r+"); }
    else stream = freopen(names[below(3)], "a+", stream);
    break;
  case 24: rewind(stream); observe(seen, fread(seen, 1, 900, stream)); fseek(stream, 0, SEEK_END); break;
  case 25: dprintf(descriptor, "%f %d", 1.5 * place, place); break;
  case 26: syscall(SYS_write, descriptor, "raw", 3); break;
  case 27: fflush(stdout); if (fork()) wait(NULL); else in_child(descriptor); break;
  case 28: if (!below(4)) { fflush(stdout); system("cksum a b c"); } break;
  case 29: pthread_create(&thread, NULL, write_small, &descriptor); pthread_join(thread, &total); break;
  case 30: sendfile(descriptor, other, NULL, 50); break;
  default: {
    fstat(descriptor, &about);
    char *mapped = below(40) || !about.st_size ? MAP_FAILED : mmap(0, 1, PROT_READ, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED) break;
    lseek(descriptor, 0, SEEK_SET);
    write_small(&descriptor);
    observe(mapped, 2000);
  }
  }
}

int main(int count, char **arguments) {
  srand(atoi(arguments[count - 1]));
  for (unsigned index = 0; index < sizeof bytes; index++) bytes[index] = rand();
  for (int index = 0; index < 3; index++) close(creat(names[index], 0644));
  for (int index = 0; index < DESCRIPTORS; index++) descriptors[index] = open_any();
  stream = fopen("a", "a+");
  for (int step = 0; step < 300; step++) one_step();
  write_small(descriptors);
}
