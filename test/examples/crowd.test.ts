import { onMachine } from '../support/simulate';

const SEED = process.env.CROWD_SEED ?? '3';

test(`processes that acquire, release, abort and are killed hold no GPU twice and lose none (seed ${SEED})`, async () => {
  const argv = [process.execPath, 'test/examples/crowd/crowd.cjs', SEED, '12'];
  const { stdout, stderr } = await onMachine('small-quad', argv);
  // A GPU that is held twice is an EADDRINUSE here.
  expect(stderr).toBe('');
  const { endings, events, left } = JSON.parse(stdout);
  expect(new Set(endings)).toEqual(new Set([0, 'SIGKILL']));
  expect(new Set(events.map(({ event }) => event))).toEqual(
    new Set(['granted', 'aborted', 'died holding', 'finished']),
  );
  expect(events.filter(({ whole }) => whole === false)).toEqual([]);
  expect(left).toBe(4);
}, 300_000);
