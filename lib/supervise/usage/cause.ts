// Adds to a failed job's result what its samples say about the thing that ran out.
import type { Situation } from '../../advice/situation';
import { adviceFor } from '../../problems/advice';
import type { FixStep } from '../../problems/steps';
import type { JobResult, JobUsage } from '../job-report';

const FENCES = 'vulkan-fence-exhausted';

const RAN_OUT: Record<string, JobUsage['resource'] | undefined> = {
  [FENCES]: 'descriptors',
  'host-oom': 'ram',
  'gpu-oom': 'gpu-memory',
};

const LEAKS: Record<JobUsage['resource'], { name: string; step: FixStep }> = {
  descriptors: { name: 'descriptors', step: 'free-fences' },
  ram: { name: 'RAM', step: 'find-memory-leak' },
  'gpu-memory': { name: 'GPU memory', step: 'find-memory-leak' },
};

/** Below its own limit, a job that has gained this many fences is still the likely drain on the shared pool. */
const MANY_FENCES = 1000;

export function withUsage(job: JobResult, situation: Situation): JobResult {
  const { conclusion, usage = [] } = job;
  if (!conclusion) {
    // Nothing says what ran out, so a leak is only mentioned. Killing is how the kernel deals with a lack of RAM.
    const mayHaveRunOut = (resource: string) =>
      resource === (job.signal === 'SIGKILL' ? 'ram' : 'descriptors');
    const leak = usage.find(({ resource, pattern }) => pattern === 'leaked' && mayHaveRunOut(resource));
    return leak ? { ...job, summary: `${job.summary}. It looks like a leak. ${leak.summary}` } : job;
  }

  const used = usage.find(({ resource }) => resource === RAN_OUT[conclusion.code]);
  if (!used) return job;
  const { name, step } = LEAKS[used.resource];
  const isFences = conclusion.code === FENCES;
  const told = { ...conclusion, evidence: [...conclusion.evidence, `${used.summary}.`] };
  const what = isFences ? 'Vulkan ran out of fences' : `The ${name} ran out`;
  if (isFences) told.evidence.push("With NVIDIA's driver, each fence holds one descriptor.");

  if (used.pattern === 'leaked' || (isFences && used.pattern === 'growing' && used.peak >= MANY_FENCES)) {
    told.summary = `${what}, because the job leaks ${name}: the program`;
    told.blame = 'code';
    told.fix = [...adviceFor([step], situation), ...conclusion.fix];
  } else if (used.pattern === 'high') {
    told.summary = `${what}, and the job stood near its limit all along: it needs more ${name} than it was given`;
  } else if (isFences && used.pattern === 'far') {
    told.summary = `${what}, though the job was far from its own limit: probably the pool that all processes share`;
    told.fix = [
      ...new Set([...adviceFor(['use-fewer-fences', 'check-fences'], situation), ...conclusion.fix]),
    ];
  }
  return { ...job, conclusion: told, summary: told.summary };
}
