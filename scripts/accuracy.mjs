// Scores `explain` on the public logs that test/accuracy lists, which it reads from local clones.
// Usage: npm run accuracy -- CLONES [development|held-out|reports] [--misses]
// The clone of OWNER/NAME is CLONES/OWNER+NAME, or the folder `repo` inside that.
// The output that its issue N quotes is CLONES/issues/OWNER+NAME+N.txt.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { explain } from '../dist/index.mjs';

const { values, positionals } = parseArgs({
  options: { misses: { type: 'boolean' } },
  allowPositionals: true,
});
const [clones, list = 'development'] = positionals;
if (clones === undefined)
  throw new Error('Usage: npm run accuracy -- CLONES [development|held-out|reports] [--misses]');

function readBlob({ repo, blob }) {
  const folder = join(clones, repo.replace('/', '+'));
  const clone = existsSync(join(folder, 'repo')) ? join(folder, 'repo') : folder;
  const { status, stdout } = spawnSync('git', ['-C', clone, 'cat-file', 'blob', blob], {
    maxBuffer: 2 ** 30,
  });
  return status === 0 ? stdout : null;
}

function readIssue({ repo, issue }) {
  const file = join(clones, 'issues', `${repo.replace('/', '+')}+${issue}.txt`);
  return existsSync(file) ? readFileSync(file) : null;
}

/** A log without a labelled cause is right when nothing in it is called a failure. */
function outcomeOf({ codes = [] }, [first]) {
  if (codes.length === 0) return first?.severity === 'fail' ? 'wrong' : 'right';
  if (!first) return 'nothing';
  return codes.includes(first.code) ? 'right' : 'wrong';
}

const lines = readFileSync(join(import.meta.dirname, `../test/accuracy/${list}.jsonl`), 'utf8')
  .trim()
  .split('\n');
const tallies = {};
for (const entry of lines.map((line) => JSON.parse(line))) {
  const tally = (tallies[entry.kind] ??= {
    right: 0,
    wrong: 0,
    nothing: 0,
    'only as a warning': 0,
    'not cloned': 0,
  });
  const bytes = entry.issue ? readIssue(entry) : readBlob(entry);
  if (bytes === null) {
    tally['not cloned']++;
    continue;
  }
  const { findings } = await explain(bytes, { file: entry.path }).catch(() => ({ findings: [] }));
  const [first] = findings;
  const outcome = outcomeOf(entry, findings);
  const isTooMild = outcome === 'right' && entry.codes?.length > 0 && first.severity !== 'fail';
  tally[outcome]++;
  if (isTooMild) tally['only as a warning']++;
  if (values.misses && (outcome !== 'right' || isTooMild)) {
    const answer = first
      ? `${first.severity} ${first.code} at line ${first.line}: ${first.evidence[0]}`
      : 'nothing';
    const name = entry.issue ? `${entry.repo}#${entry.issue}` : `${entry.blob.slice(0, 7)} ${entry.path}`;
    console.log(`${name}: expected ${entry.codes?.join(' or ') || 'no failure'}, got ${answer}`);
  }
}
console.table(tallies);
if (Object.values(tallies).some((tally) => tally['not cloned'] > 0)) process.exitCode = 1;
