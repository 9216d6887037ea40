/** These ask a process to end. */
export const STOPPING_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/** Schedulers use these, and the real-time signals, to warn a job, which then saves a checkpoint and goes on. */
export const WARNING_SIGNALS: NodeJS.Signals[] = [
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGVTALRM',
  'SIGURG',
  'SIGXCPU',
  'SIGPWR',
  'SIGIO',
];
