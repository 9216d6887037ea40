// A virtual environment around the system's interpreter, holding only what a reader of packages looks at.
const fs = require('node:fs');
const path = require('node:path');
const { libraryWith } = require('./gpu-code.cjs');

const SYSTEM_PYTHON = '/usr/bin/python3';
const hasPython = () => fs.existsSync(SYSTEM_PYTHON);

const NO_CUDA = "raise AssertionError('Torch not compiled with CUDA enabled')";

/** What PyTorch's x64 wheels hold, from its build scripts. */
function usualTargets(cuda) {
  const [major, minor = 0] = cuda.split('.').map(Number);
  const capabilities =
    major >= 13 || (major === 12 && minor >= 8) ? [75, 80, 86, 90, 100, 120] : [50, 60, 70, 75, 80, 86, 90];
  return capabilities.map((capability) => `sm_${capability}`);
}

/** Enough of torch for the one-liner. It uses no GPU: `onImport` and `onCuda` are statements that plant faults. */
const standInForTorch = ({ cuda, onImport = 'pass', onCuda = cuda ? 'pass' : NO_CUDA }) => `import os, time
${onImport}
class tensor:
    def __init__(self, values): self.values = values
    def cuda(self, index=0):
        ${onCuda}
        return self
    def mean(self): return tensor([sum(self.values) / len(self.values)])
    def item(self): return self.values[0]
`;

function makePackages(site, { packages = {}, torch } = {}) {
  fs.mkdirSync(site, { recursive: true });
  for (const [name, version] of Object.entries({ ...packages, ...(torch && { torch: torch.version }) })) {
    fs.mkdirSync(`${site}/${name.replaceAll('-', '_')}-${version}.dist-info`);
  }
  if (torch) {
    fs.mkdirSync(`${site}/torch/lib`, { recursive: true });
    if (torch.cuda)
      fs.writeFileSync(
        `${site}/torch/lib/libtorch_cuda.so`,
        libraryWith(torch.targets ?? usualTargets(torch.cuda)),
      );
    fs.writeFileSync(`${site}/torch/__init__.py`, standInForTorch(torch));
    fs.writeFileSync(
      `${site}/torch/version.py`,
      `from typing import Optional\n__version__ = '${torch.version}'\n` +
        `cuda: Optional[str] = ${torch.cuda ? `'${torch.cuda}'` : 'None'}\nhip: Optional[str] = None\n`,
    );
  }
}

/** Gives the environment's site-packages folder. */
function makePython(folder, contents) {
  const interpreter = fs.realpathSync(SYSTEM_PYTHON);
  const site = path.join(folder, 'lib', path.basename(interpreter), 'site-packages');
  makePackages(site, contents);
  fs.mkdirSync(`${folder}/bin`, { recursive: true });
  for (const name of ['python', 'python3']) fs.symlinkSync(interpreter, `${folder}/bin/${name}`);
  fs.writeFileSync(`${folder}/pyvenv.cfg`, 'home = /usr/bin\ninclude-system-site-packages = false\n');
  return site;
}

module.exports = { hasPython, makePackages, makePython };
