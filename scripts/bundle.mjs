// Builds dist/: the library, the worker and the command, and with --types the type declarations.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { packageList } from './package-list.mjs';

const root = join(import.meta.dirname, '..');
const dist = join(root, 'dist');
const require = createRequire(import.meta.url);
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  define: { PACKAGE_VERSION: JSON.stringify(require('../package.json').version) },
  plugins: [packageList],
  logLevel: 'warning',
};

mkdirSync(dist, { recursive: true });
const { metafile } = await build({
  ...common,
  entryPoints: {
    index: 'lib/index.ts',
    cli: 'lib/cli/main.ts',
    program: 'lib/cli/program.ts',
    worker: 'lib/worker.ts',
    addon: 'lib/probes/addon.ts',
  },
  // The entry point starts CUDA before Node reads the rest of the command, with `require`, which is quicker.
  external: ['./program.js'],
  supported: { 'dynamic-import': false },
  outdir: 'dist',
  metafile: true,
});
// For other people's bundlers, which cannot put CommonJS that requires Node's modules into an ES module.
await build({ ...common, entryPoints: ['lib/index.ts'], outfile: 'dist/for-bundlers.mjs', format: 'esm' });

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
  const licence = readdirSync(join(root, folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} is bundled, but has no licence file.`);
  return `${name} ${version}\n\n${readFileSync(join(root, folder, licence), 'utf8').trim()}\n`;
}

const bundled = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
const notices = [
  'gpu-doctor contains the libraries below. Released addons also contain parts of libstdc++ and libgcc,\n' +
    'under the GCC Runtime Library Exception.\n',
  ...[...new Set([...bundled, 'node_modules/node-addon-api'])].sort().map(notice),
];
writeFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), notices.join(`\n${'='.repeat(80)}\n\n`));

// `import` gets the same objects as `require`, so that `instanceof` works across the two.
const names = Object.keys(require('../dist/index.js')).join(', ');
writeFileSync(join(root, 'dist/index.mjs'), `export { ${names} } from './index.js';\n`);
writeFileSync(join(root, 'dist/index.d.mts'), `export * from './types/index.js';\n`);

if (process.argv.includes('--types')) {
  rmSync(join(root, 'dist/types'), { recursive: true, force: true });
  execFileSync(process.execPath, [require.resolve('typescript/bin/tsc')], { cwd: root, stdio: 'inherit' });
}
