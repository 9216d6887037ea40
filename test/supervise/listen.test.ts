import { EventEmitter } from 'node:events';
import { listen } from '../../lib/supervise/listen';

test('many jobs stay below the limit on listeners, and leave it as it was', () => {
  const shared = new EventEmitter();
  const stops = Array.from({ length: 20 }, () => listen(shared, { drain: () => undefined }));
  expect([shared.listenerCount('drain'), shared.getMaxListeners()]).toEqual([20, 30]);
  for (const stop of stops) stop();
  expect([shared.listenerCount('drain'), shared.getMaxListeners()]).toEqual([0, 10]);
});
