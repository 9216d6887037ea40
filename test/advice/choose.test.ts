import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { adviceFor } from '../../lib/problems/advice';
import { shellWord } from '../../lib/advice/shell';
import { USUAL_SITUATION } from '../../lib/advice/situation';

const bare = { ...USUAL_SITUATION, container: ['none'] };
const RESET = "top the GPU's jobs, then reset it, which clears its memory: `sudo nvidia-smi --gpu-reset -i";

test.each([
  [{}, 'S'],
  [{ container: ['docker'] }, 'On the host, s'],
  [{ container: ['kubernetes'] }, 'On the node, s'],
  [{ scheduler: ['slurm'] }, "As the node's administrator, s"],
])('in %j, a reset says who can do it and names the GPU by its address', (changes, lead) => {
  const [first] = adviceFor(['reset-gpu'], { ...bare, ...changes }, '0000:ab:00.0');
  expect(first).toBe(`${lead}${RESET} 0000:ab:00.0\``);
});

test('where the GPU is not known, one step finds its UUID first', () => {
  const advice = adviceFor(['reset-gpu', 'show-memory-errors'], bare);
  expect(advice.filter((sentence) => sentence.includes('nvidia-smi -L'))).toEqual([advice[0]]);
  expect(advice[1]).toBe(`S${RESET} UUID\``);
});

test('a step that fits only some of the possible situations says which', () => {
  expect(adviceFor(['enlarge-shm'], { ...bare, container: ['none', 'docker', 'kubernetes'] })).toEqual([
    expect.stringMatching(/^With Docker, start the container/),
    expect.stringMatching(/^In Kubernetes, mount an emptyDir/),
  ]);
});

test("an image's distribution does not choose the host's package manager", () => {
  const ubuntu = { ...bare, distribution: ['ubuntu'] };
  expect(adviceFor(['install-driver'], ubuntu).join()).toContain('ubuntu-drivers');
  expect(adviceFor(['install-driver'], { ...ubuntu, container: ['docker'] }).join()).not.toContain('ubuntu');
});

test('a value in a command stays one word', () => {
  const [sentence] = adviceFor(['keep-jobs-away'], { ...bare, scheduler: ['slurm'], node: "n1; echo '$x'" });
  expect(sentence).toContain("--exclude='n1; echo '\\''$x'\\''' SCRIPT");
  expect(shellWord("C:\\My $Files\\it's", 'powershell')).toBe("'C:\\My $Files\\it''s'");
});

test('the shell reads back any quoted word', () => {
  const words = fc
    .sample(fc.string({ minLength: 1 }), { seed: 1, numRuns: 200 })
    .filter((word) => !word.includes('`'));
  const printed = execFileSync('sh', [
    '-c',
    `printf '%s\\n' ${words.map((word) => shellWord(word)).join(' ')}`,
  ]);
  expect(String(printed).split('\n').slice(0, -1)).toEqual(words);
});
