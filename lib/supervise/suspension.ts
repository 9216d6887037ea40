// Ctrl-Z reaches us and the job together. We stop only after the job has, so that its last output, which may
// restore the screen, is still passed on.
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcess } from '../host/process-table';
import type { Job } from './job';

/** The job may be a shell that stops at once, while its child is still drawing. */
const LAST_OUTPUT_MS = 100;

/** `passOn` gives the job a SIGTSTP that was sent to us alone. */
export function stopWithJob(runningJob: () => Job | undefined, passOn: () => void): void {
  let asked = false;
  const isStopped = (job: Job | undefined) => job !== undefined && readProcess(job.pid)?.stopped !== false;
  const isDue = () => asked && (!runningJob() || isStopped(runningJob()));

  async function look(): Promise<void> {
    if (!isDue()) return;
    if (runningJob()) await sleep(LAST_OUTPUT_MS);
    if (!isDue()) return;
    asked = false;
    process.off('SIGTSTP', onAsked);
    // This returns when we are continued.
    process.kill(process.pid, 'SIGTSTP');
    process.on('SIGTSTP', onAsked);
    if (isStopped(runningJob())) runningJob()?.kill('SIGCONT');
  }
  function onAsked(): void {
    asked = true;
    passOn();
    void look();
  }
  process.on('SIGTSTP', onAsked);
  process.on('SIGCONT', () => (asked = false));
  process.on('SIGCHLD', () => {
    // A job that did not stop, and has now ended, leaves nothing to wait for.
    const job = runningJob();
    if (!job || readProcess(job.pid)?.running !== true) asked = false;
    void look();
  });
}
