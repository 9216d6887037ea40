import fc from 'fast-check';
import { LaunchError, readLaunch, viewOfGpus } from '../../lib/network/launch';

const SRUN = {
  SLURM_PROCID: '9',
  SLURM_STEP_NUM_TASKS: '16',
  SLURM_LOCALID: '1',
  SLURM_JOB_ID: '77',
  SLURM_STEP_NODELIST: 'gpu[07-08]',
};
const MPIRUN = { OMPI_COMM_WORLD_RANK: '2', OMPI_COMM_WORLD_SIZE: '4', OMPI_COMM_WORLD_LOCAL_SIZE: '2' };

test.each([
  [
    SRUN,
    { launcher: 'Slurm', rank: 9, size: 16, localRank: 1, firstNode: ['gpu07'], hosts: ['gpu07', 'gpu08'] },
  ],
  [
    { ...SRUN, RANK: '3', WORLD_SIZE: '8', MASTER_ADDR: '[fd00::1]' },
    { launcher: 'torchrun', rank: 3, size: 8, firstNode: ['fd00::1'] },
  ],
  [
    { ...SRUN, ...MPIRUN, SLURM_JOB_NODELIST: 'a,b' },
    { launcher: 'Open MPI', rank: 2, firstNode: ['a'] },
  ],
  [
    { ...MPIRUN, OMPI_MCA_orte_hnp_uri: '1234.0;tcp://10.0.0.1,10.1.0.1:40123' },
    { firstNode: ['10.0.0.1', '10.1.0.1'] },
  ],
  [{ ...MPIRUN, OMPI_COMM_WORLD_LOCAL_SIZE: '4' }, { firstNode: ['127.0.0.1'] }],
  [
    { JOB_COMPLETION_INDEX: '0', WORLD_SIZE: '2', MASTER_ADDR: 'j-0.s' },
    { launcher: 'Kubernetes', rank: 0, firstNode: ['j-0.s'] },
  ],
])('%j', (env, expected) => {
  expect(readLaunch(env)).toMatchObject(expected);
});

test.each([
  [{}, /must be started on every node/],
  [{ SLURM_PROCID: '0', SLURM_NTASKS: '4' }, /must be started on every node/],
  [{ RANK: '2', WORLD_SIZE: '2', MASTER_ADDR: 'a' }, /RANK must be a number from 0 to 1/],
  [{ JOB_COMPLETION_INDEX: '1' }, /set WORLD_SIZE/],
  [MPIRUN, /set MASTER_ADDR/],
])('%j is refused', (env, message) => {
  expect(() => readLaunch(env)).toThrow(message);
});

test('the ranks of a job share ports and a key, and other jobs do not', () => {
  const { ports, key } = readLaunch(SRUN);
  expect(readLaunch({ ...SRUN, SLURM_PROCID: '0' })).toMatchObject({ ports, key });
  expect(readLaunch({ ...SRUN, SLURM_JOB_ID: '78' }).ports).not.toEqual(ports);
  expect(readLaunch({ ...SRUN, GPU_DOCTOR_SECRET: 's' }).key).not.toEqual(key);
});

test('tasks that Slurm has bound to a GPU each check their own', () => {
  const views = (env) =>
    new Set(['0', '1'].map((SLURM_PROCID) => viewOfGpus(env, readLaunch({ ...SRUN, SLURM_PROCID }))));
  expect(views({ CUDA_VISIBLE_DEVICES: '0,1' }).size).toBe(1);
  expect(views({ CUDA_VISIBLE_DEVICES: '0', SLURM_GPUS_PER_TASK: '1' }).size).toBe(2);
});

test('any variables give a rank within the size, or a message', () => {
  const value = fc.oneof(fc.string(), fc.nat(20).map(String));
  const variables = fc.dictionary(
    fc.constantFrom(...Object.keys(SRUN), 'RANK', 'WORLD_SIZE', 'MASTER_ADDR'),
    value,
    { minKeys: 5 },
  );
  const holds = (env) => {
    try {
      const { rank, size } = readLaunch(env);
      return rank >= 0 && rank < size;
    } catch (error) {
      return error instanceof LaunchError;
    }
  };
  fc.assert(fc.property(variables, holds), { seed: 1 });
});
