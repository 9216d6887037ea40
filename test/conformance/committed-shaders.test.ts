import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';

const ROOT = join(__dirname, '../..');
// Another release of the compiler writes other bytes.
const compiler = spawnSync('glslangValidator', ['--version'], { encoding: 'utf8' }).stdout ?? '';
const hasTools = compiler.includes(':12.0.0') && spawnSync('spirv-val', ['--version']).status === 0;

describeIf(hasTools, 'apt-get install glslang-tools spirv-tools')('the committed SPIR-V', () => {
  test('is what `npm run shaders` writes', () => {
    const folder = scratchFolder();
    execFileSync('bash', [join(ROOT, 'scripts/build-shaders.sh'), folder]);
    for (const file of ['picture.vert.inc', 'picture.frag.inc'])
      expect(readFileSync(join(ROOT, 'native/shaders', file), 'utf8')).toBe(
        readFileSync(join(folder, file), 'utf8'),
      );
  });
});
