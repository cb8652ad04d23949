/* What the planted programs share. Each is `program MODE A B`, and does the same work with its fault or without. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN __attribute__((noipa))
#define CHECK(result) do { if ((result) < 0) { perror(#result); exit(1); } } while (0)

static long a, b;
static char buffer[1 << 20] __attribute__((aligned(4096)));

/* About a microsecond for each unit. */
OWN static void compute(long units) {
  unsigned long state = 1;
  for (long step = 0; step < units * 700; step++) {
    state = state * 6364136223846793005UL + 1;
    __asm__ volatile("" : "+r"(state));
  }
}

static void in_threads(long count, void *(*body)(void *)) {
  pthread_t threads[64];
  for (long index = 0; index < count; index++) pthread_create(&threads[index], NULL, body, (void *)index);
  for (long index = 0; index < count; index++) pthread_join(threads[index], NULL);
}

/* A loopback connection to a child that runs `serve`. `prepare` sees the listening socket and the client's. */
static int connect_to_child(void (*prepare)(int listener, int client), void (*serve)(int)) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  prepare(listener, client);
  CHECK(bind(listener, (struct sockaddr *)&address, size));
  CHECK(listen(listener, 1));
  CHECK(getsockname(listener, (struct sockaddr *)&address, &size));
  if (fork() == 0) {
    close(client);
    serve(accept(listener, NULL, NULL));
    exit(0);
  }
  CHECK(connect(client, (struct sockaddr *)&address, size));
  return client;
}

static void set_option(int socket, int level, int name, int value) { CHECK(setsockopt(socket, level, name, &value, sizeof value)); }

struct mode { const char *name; void (*run)(void); };

static int dispatch(int count, char **words, const struct mode *mode) {
  if (count != 4) return 2;
  a = atol(words[2]), b = atol(words[3]);
  for (; mode->name; mode++)
    if (strcmp(mode->name, words[1]) == 0) return mode->run(), 0;
  return 2;
}
