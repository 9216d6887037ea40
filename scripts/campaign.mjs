// Plants seeded faults on a tiny simulated GPU, and runs the standard level on each and on healthy ones.
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import campaign from '../test/campaign/campaign.cjs';

const number = (value) => ({ type: 'string', default: String(value) });
const { values } = parseArgs({ options: { seed: number(1), faults: number(10), healthy: number(100) } });

const jobs = [
  ...campaign
    .plantFaults(Number(values.seed), Number(values.faults))
    .map((planted) => ({ ...planted, grade: () => campaign.gradeFault(planted) })),
  ...Array.from({ length: Number(values.healthy) }, () => ({
    kind: 'healthy',
    grade: campaign.gradeHealthy,
  })),
];

const tally = {};
await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (let job; (job = jobs.shift());) {
      const grade = await job.grade();
      tally[job.kind] ??= {};
      tally[job.kind][grade] = (tally[job.kind][grade] ?? 0) + 1;
      if (['found', 'outside', 'quiet'].includes(grade)) continue;
      console.error(`${grade}: ${JSON.stringify(job.fault ?? 'a healthy run')}`);
      process.exitCode = 1;
    }
  }),
);
console.table(tally);
