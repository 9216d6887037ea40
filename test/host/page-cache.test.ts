import { parsePageCache } from '../../lib/host/page-cache';

test('counts the file pages and kernel caches that can be dropped, and not tmpfs', () => {
  const meminfo = `Node 1 MemTotal:       99614720 kB
Node 1 Active:           900000 kB
Node 1 Active(anon):     500000 kB
Node 1 Active(file):     400000 kB
Node 1 Inactive(file):    30000 kB
Node 1 FilePages:        930000 kB
Node 1 Shmem:            500000 kB
Node 1 KReclaimable:       2000 kB
Node 1 SReclaimable:       2000 kB
Node 1 HugePages_Total:     0`;
  expect(parsePageCache(meminfo)).toBe(432_000 * 1024);
});

test.each(['', 'Active(file): 4 kB', 'Node 1 Active(file): many kB'])('%j gives no figure', (text) => {
  expect(parsePageCache(text)).toBeNull();
});
