// A sample of `npm run campaign`: each kind of fault once. To save time, a fault on an SM meets only its own check.
import { gradeFault, gradeHealthy, plantFaults } from './campaign.cjs';

test.each(plantFaults(2026, 1))('$kind: $fault', async (planted) => {
  expect(['found', 'outside']).toContain(await gradeFault(planted, planted.check));
});

test.each([1, 2])('healthy run %d raises nothing', async () => {
  expect(await gradeHealthy()).toBe('quiet');
});
