import fc from 'fast-check';
import { parseVersionFile } from '../../lib/programs/packages/torch';
import { readEnvironment } from '../../lib/programs/python-environment';
import { scratchFolder } from '../support/scratch';

test.each([
  [
    "__version__ = '2.7.1+cu126'\ncuda: Optional[str] = '12.6'\nhip: Optional[str] = None",
    '2.7.1+cu126',
    '12.6',
    false,
  ],
  ['__version__ = "1.13.1"\r\ndebug = False\r\ncuda = "11.7"\r\n', '1.13.1', '11.7', false],
  [
    "__all__ = ['__version__', 'cuda']\n__version__ = '2.7.1+cpu'\ncuda: Optional[str] = None\ngit_version = 'e2'",
    '2.7.1+cpu',
    null,
    false,
  ],
  [
    "__version__ = '2.7.1+rocm6.3'\ncuda: str | None = None\nhip: str | None = '6.3.4'",
    '2.7.1+rocm6.3',
    null,
    true,
  ],
])('reads torch/version.py: %j', (text, version, cuda, hip) => {
  const read = parseVersionFile(text);
  expect([read.version, read.cuda ?? null, /ROCm/.test(read.withoutCuda)]).toEqual([version, cuda, hip]);
});

test('no other text is taken for a version file', () => {
  fc.assert(
    fc.property(fc.string(), (text) => parseVersionFile(text) === null),
    { seed: 1 },
  );
});

test('lists GPU packages only, the first of each, following editable installs', async () => {
  const root = scratchFolder({
    'user/JAXlib-0.4.30.dist-info/METADATA': '',
    'site/jaxlib-0.4.1.dist-info/METADATA': '',
    'site/cupy_cuda12x-13.3.0.dist-info/METADATA': '',
    'site/sapien-2.2.2-py3.8.egg-info': '',
    'site/isaacgym.egg-link': '',
    'site/private_project-1.0.dist-info/METADATA': '',
    'site/easy-install.pth': '# comment\nimport sys\n../pytorch\r\n',
    'pytorch/torch/version.py': "__version__ = '2.9.0a0+git1'\ncuda = '12.8'",
    'conda-meta/jaxlib-0.4.30-cuda120py311_200.json': '',
  });
  const folders = ['absent', 'user', 'site'].map((name) => `${root}/${name}`);
  const { install, packages } = await readEnvironment({
    executable: `${root}/bin/python`,
    version: '3.11',
    folders,
  });
  expect(install.packages).toEqual({
    jaxlib: '0.4.30',
    'cupy-cuda12x': '13.3.0',
    sapien: '2.2.2',
    isaacgym: '',
  });
  expect(packages).toMatchObject([
    { name: 'cupy', cuda: '12' },
    { name: 'jax', version: '0.4.30', cuda: '12' },
    { name: 'torch', cuda: '12.8', path: `${root}/pytorch/torch` },
  ]);
});
