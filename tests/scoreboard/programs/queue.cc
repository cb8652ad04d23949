// Workers that parse under a std::mutex for the given percent of their time.
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

static void spin(long steps) {
  for (unsigned long step = 0, state = 1; step < static_cast<unsigned long>(steps); step++) {
    state = state * 6364136223846793005UL + 1;
    __asm__ volatile("" : "+r"(state));
  }
}

static std::mutex guard;

extern "C" void take_job(long percent) {
  std::lock_guard<std::mutex> held(guard);
  spin(1400 * percent);
}

int main(int, char **words) {
  long percent = std::atol(words[1]);
  std::vector<std::thread> workers;
  for (int index = 0; index < 4; index++)
    workers.emplace_back([percent] { for (int job = 0; job < 1500; job++) take_job(percent), spin(1400 * (100 - percent)); });
  for (std::thread &worker : workers) worker.join();
}
