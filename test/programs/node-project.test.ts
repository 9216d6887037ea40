import { findNodePackages, nodeInstallerOf } from '../../lib/programs/node-project';
import { scratchFolder } from '../support/scratch';

const STORE = 'node_modules/.pnpm';
const UNPLUGGED = '.yarn/unplugged';
const CUDA = '@node-llama-cpp/linux-x64-cuda';

test.each([
  ['npm, hoisted to a workspace', 'npm', ['node_modules/node-llama-cpp', `node_modules/${CUDA}`], {}],
  ['npm, nested', 'npm', ['node_modules/@huggingface/transformers/node_modules/onnxruntime-node'], {}],
  [
    'pnpm',
    'pnpm',
    [`${STORE}/node-llama-cpp@3/node_modules/node-llama-cpp`, `${STORE}/cuda@3/node_modules/${CUDA}`],
    {
      'node_modules/node-llama-cpp': { link: '.pnpm/node-llama-cpp@3/node_modules/node-llama-cpp' },
      [`${STORE}/node-llama-cpp@3/node_modules/${CUDA}`]: { link: `../../../cuda@3/node_modules/${CUDA}` },
    },
  ],
  [
    "Yarn's Plug'n'Play",
    'yarn',
    [
      `${UNPLUGGED}/node-llama-cpp-npm-3/node_modules/node-llama-cpp`,
      `${UNPLUGGED}/@node-llama-cpp-linux-x64-cuda-npm-3/node_modules/${CUDA}`,
    ],
    { '.pnp.cjs': '' },
  ],
])('%s', async (_name, installer, roots, others) => {
  const manifests = roots.map((folder) => [`${folder}/package.json`, '{"version": "3.0.0"}']);
  const workspace = scratchFolder({
    'apps/web/package.json': '{"dependencies": {"node-llama-cpp": "3", "@huggingface/transformers": "3"}}',
    'apps/sibling/package.json': '{}',
    ...Object.fromEntries(manifests),
    ...others,
  });
  expect(await findNodePackages(`${workspace}/apps/web`)).toMatchObject([
    { version: '3.0.0', roots: roots.map((root) => `${workspace}/${root}`) },
  ]);
  expect(await findNodePackages(`${workspace}/apps/sibling`)).toEqual([]);
  expect(await nodeInstallerOf(`${workspace}/apps/web`)).toBe(installer);
});

test('a hoisted package counts where a dependency depends on it', async () => {
  const workspace = scratchFolder({
    'apps/web/package.json': '{"devDependencies": {"chat": "1"}}',
    'node_modules/chat/package.json': '{"dependencies": {"chat": "1", "node-llama-cpp": "3"}}',
    'node_modules/node-llama-cpp/package.json': '{}',
    'node_modules/onnxruntime-node/package.json': '{}',
  });
  expect(await findNodePackages(`${workspace}/apps/web`)).toMatchObject([{ name: 'node-llama-cpp' }]);
});
