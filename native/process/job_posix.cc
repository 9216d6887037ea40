#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>

#include "descriptor_posix.h"
#include "job.h"

namespace gpu_doctor::job {
namespace {

using posix::checked;
using posix::Descriptor;

// Node leaves the real-time signals, which follow, as it found them.
constexpr int kLastStandardSignal = 31;

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Keeps Node's handlers from running in the child, where they would write to the parent's event loop.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_;
};

// Runs in the child, where another thread may have held the allocator's lock at the fork, so it allocates
// nothing. It returns only on failure, with errno set.
void become_job(const Launch& launch, char** arguments, char** variables, pid_t parent) {
  if (launch.dies_with_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
  }
  if (dup2(launch.input, 0) < 0 || dup2(launch.output, 1) < 0 || dup2(launch.errors, 2) < 0) return;
  // Node marks what it inherits as close-on-exec, and makes its own streams non-blocking.
  for (const int standard : {0, 1, 2}) {
    fcntl(standard, F_SETFD, 0);
    fcntl(standard, F_SETFL, fcntl(standard, F_GETFL) & ~O_NONBLOCK);
  }
  for (const int kept : launch.kept_descriptors) fcntl(kept, F_SETFD, 0);
  if (launch.folder && chdir(launch.folder->c_str()) != 0) return;

  if (rlimit limit; launch.descriptor_limit && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::min<rlim_t>(*launch.descriptor_limit, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }

  for (int number = 1; number <= kLastStandardSignal; number++) signal(number, SIG_DFL);
  for (const int number : launch.ignored_signals) signal(number, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  // execvpe would search our PATH and not the job's.
  environ = variables;
  execvp(arguments[0], arguments);
}

// The write end of the pipe for real-time signals, which stays open for as long as their handler is set.
volatile sig_atomic_t signal_pipe = -1;

void write_to_signal_pipe(int number) {
  const int error = errno;
  const auto byte = static_cast<unsigned char>(number);
  [[maybe_unused]] const auto written = write(signal_pipe, &byte, 1);
  errno = error;
}

}  // namespace

int start(const Launch& launch) {
  auto arguments = null_terminated(launch.arguments);
  auto variables = null_terminated(launch.environment);
  // A successful exec closes this pipe. After a failed one, the child writes errno to it.
  const Pipe pipe = open_pipe();
  Descriptor failure_reader(pipe.read_end), failure_writer(pipe.write_end);

  const SignalsBlocked blocked;
  const pid_t parent = getpid();
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    become_job(launch, arguments.data(), variables.data(), parent);
    const int error = errno;
    [[maybe_unused]] const auto written = write(failure_writer.get(), &error, sizeof error);
    _exit(1);
  }

  failure_writer.close();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(failure_reader.get(), &error, sizeof error)) != sizeof error) return child;
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  throw std::system_error(error, std::generic_category(), "exec");
}

std::optional<Ending> reap(int pid) {
  int status = 0;
  if (checked(waitpid(pid, &status, WNOHANG), "waitpid") == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return Ending{std::nullopt, WTERMSIG(status)};
  return Ending{WEXITSTATUS(status), std::nullopt};
}

std::optional<int> ended_child() {
  siginfo_t child{};
  if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0) return std::nullopt;
  return child.si_pid;
}

Pipe open_pipe() {
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC), "pipe2");
  // With more room the job and its reader wake each other less often. The usual size will do if this is
  // refused.
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return {ends[0], ends[1]};
}

std::vector<std::string> environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry && *entry; entry++) entries.emplace_back(*entry);
  return entries;
}

std::vector<int> signals_set_since_load() {
  // exec clears every action's flags, and on x64 glibc adds this one to each action that it sets.
  constexpr int kRestorerFlag = 0x04000000;
  std::vector<int> numbers;
  for (int number = 1; number <= kLastStandardSignal; number++) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    const bool has_handler = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    if (!has_handler && (action.sa_flags & kRestorerFlag)) numbers.push_back(number);
  }
  return numbers;
}

CaughtSignals catch_real_time_signals() {
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC | O_NONBLOCK), "pipe2");
  signal_pipe = ends[1];
  CaughtSignals caught{ends[0], {}};
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = write_to_signal_pipe;
    action.sa_flags = SA_RESTART;
    if (sigaction(number, &action, nullptr) == 0) caught.numbers.push_back(number);
  }
  return caught;
}

}  // namespace gpu_doctor::job
