import { renderMarkdown } from '../../lib/render/markdown';
import { findingOf, reportOf } from '../support/reports';

test('a whole block', () => {
  const report = reportOf('n07', { gpus: 1, verdict: 'not-ready', summary: 'cuda:0: too hot' });
  const device = report.devices[0].id;
  report.findings = [
    findingOf('throttled', { device, summary: 'too hot', evidence: ['93 C on n07'], fix: ['Run `fan`'] }),
  ];
  report.checks = [{ id: 'throttling', device, status: 'fail', summary: 'too hot' }];
  report.facts = {
    host: {
      place: { container: 'docker', distribution: ['ubuntu'] },
      env: { LD_LIBRARY_PATH: '/home/alice/lib' },
      python: {
        install: { version: '3.11', packages: { 'nvidia-cufft-cu12': '11' }, torch: { version: '2.7.1' } },
      },
    },
  };
  expect(renderMarkdown(report)).toMatchInlineSnapshot(`
   "### gpu-doctor 0.1.0: not-ready (quick level)

   **Summary:** cuda:0: too hot

   | Setup |  |
   | --- | --- |
   | System | linux x64, kernel 6.8.0 |
   | Runs in | ubuntu, docker container |
   | Driver | 550.54.15, CUDA 12.4 |
   | libcuda.so.1 | /usr/lib/libcuda.so.550.54.15 |
   | Python | 3.11, torch 2.7.1 |

   | GPU | Name | Memory | Capability | State |
   | --- | --- | --- | --- | --- |
   | cuda:0 | Simulated H100 | 80 GiB | 9.0 | usable |

   \`\`\`text
   FAIL  cuda:0: too hot
         Blame  the hardware [throttled]
         Seen   93 C on host
         Fix    Run \`fan\`
   \`\`\`

   <details><summary>All checks and GPU settings</summary>

   | Check | GPU | Status | Summary |
   | --- | --- | --- | --- |
   | throttling | cuda:0 | fail | too hot |

   \`\`\`text
   LD_LIBRARY_PATH=/home/user/lib
   \`\`\`

   </details>
   "
  `);
});

test('text from outside stays text', () => {
  const hostile = '<img src=x> | `a` [b](c) @someone #12\n# heading \x1b[31m';
  const report = reportOf('n07', { gpus: 1, gpu: () => ({ name: hostile }) });
  report.findings = [findingOf('no-device', { evidence: ['`````'] })];
  const lines = renderMarkdown(report).split('\n');
  expect(lines).toContain(
    '| cuda:0 | &#60;img src=x&#62; \\| \\`a\\` \\[b\\](c) @<!---->someone #<!---->12 # heading  | 80 GiB | 9.0 | usable |',
  );
  expect(lines).toContain('``````text');
});

test.each([
  ['n07', 'far04', 'An ECC error, on far04: only n07 was checked', 'on host-1: only host was checked'],
  ['atlas', 'zeus', 'An ECC error, on zeus: only atlas was checked', 'on host-1: only host was checked'],
  ['n07.lab.example', 'n07-b', 'An ECC error, on n07-b: only n07 was', 'on host-1: only host was'],
  ['n07', null, 'NCCL could not reach 10.1.2.3 with token=abc123', 'reach address with token=removed'],
])("a job's summary on %s names no node, with the conclusion on %s", (own, host, summary, expected) => {
  const report = { ...reportOf(own, { gpus: 1 }), job: { summary, conclusion: { host }, findings: [] } };
  expect(renderMarkdown(report)).toContain(expected);
});
