/**
 * Makes this process die of the signal once its output is written. A shell leaves a loop on Ctrl-C only if the
 * command died of SIGINT: any exit code, even 130, says that the command dealt with the key itself.
 */
export function endAsInterrupted(signal: NodeJS.Signals = 'SIGINT'): void {
  process.once('exit', () => {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}
