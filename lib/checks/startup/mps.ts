import type { DriverFailure } from '../../inventory/attempts';
import { mpsClientsOf } from '../../inventory/mps';
import type { Machine } from '../../model/machine';
import { describeFailure } from '../../model/outcome';
import { finding, type KnownFinding } from '../../problems/finding';
import { describeProcess } from '../health/processes';

const CLIENTS_NAMED = 4;

/** For a `cuInit` that hung, and then returned in a process that was kept away from MPS. */
export function mpsWaitFinding({ facts, gpus, settings }: Machine, hang: DriverFailure): KnownFinding {
  const clients = mpsClientsOf(facts);
  const evidence = [
    describeFailure(hang),
    'CUDA started in a new process that did not use MPS',
    ...clients.slice(0, CLIENTS_NAMED).map((client) => `MPS client: ${describeProcess(facts.host, client)}`),
  ];
  if (clients.length === 0 && gpus.every(({ occupancy }) => occupancy.occupied === false))
    return finding('mps-unavailable', {
      summary: 'CUDA waits for an MPS daemon that does not answer',
      evidence,
    });
  return finding('device-busy', {
    // The passive level asks only whether the GPUs are healthy, and those that a job is using are.
    severity: settings.level === 'passive' ? 'info' : 'fail',
    summary: "CUDA waits for an MPS server, which is probably serving another user's job",
    evidence: [
      ...evidence,
      'an MPS server serves one user, and other users wait until its clients have ended',
    ],
    steps: ['show-gpu-users', 'wait-for-mps-clients', 'start-without-mps'],
  });
}
