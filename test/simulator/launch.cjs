// Turns a machine and a command into what to spawn.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { installEgl } = require('./egl.cjs');
const { hasPython, makePython } = require('./host/python.cjs');
const { checkPlantedCalls, installLibraries } = require('./libraries.cjs');
const { loadMachine } = require('./machine-file.cjs');
const { sandboxed } = require('./sandbox.cjs');
const { shrink } = require('./shrink.cjs');
const { installVulkan, vulkanOrder } = require('./vulkan.cjs');

const CLI = path.join(__dirname, '../../dist/cli.js');
const REAL_MACHINE_VARIABLES = /^(CUDA_|NVIDIA_|VK_|__EGL_|MUJOCO_|LD_LIBRARY_PATH$)/;

/** The form that machine/settings.cc reads. */
function flatten(value, place = '') {
  if (value === undefined) return '';
  if (typeof value !== 'object') return `${place}\0${typeof value === 'boolean' ? Number(value) : value}\0`;
  const children = Object.entries(value).map(([key, child]) => flatten(child, `${place}.${key}`));
  return `${place}\0${children.length}\0${children.join('')}`;
}

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

function furnish(machine, folder, { cli, logCalls, emptyPython }) {
  const vulkan = { ...machine.vulkan, order: vulkanOrder(machine) };
  const egl = { order: [...machine.gpus.keys()], ...machine.egl };
  fs.writeFileSync(`${folder}/settings`, flatten({ ...machine, vulkan, egl, host: undefined }));
  if (logCalls) fs.writeFileSync(`${folder}/calls`, '');
  installLibraries(machine, `${folder}/lib`);
  fs.mkdirSync(`${folder}/bin`);
  const script = `#!/bin/sh\nexec ${quoted(process.execPath)} ${quoted(cli)} "$@"\n`;
  fs.writeFileSync(`${folder}/bin/gpu-doctor`, script, { mode: 0o755 });
  if (emptyPython && hasPython()) makePython(folder);

  const inherited = Object.entries(process.env).filter(([name]) => !REAL_MACHINE_VARIABLES.test(name));
  return {
    ...Object.fromEntries(inherited),
    SIMULATED_MACHINE_DIR: folder,
    LD_LIBRARY_PATH: `${folder}/lib`,
    PATH: `${folder}/bin:${process.env.PATH}`,
    ...installVulkan(machine, `${folder}/share`),
    ...installEgl(machine, folder),
    ...machine.env,
  };
}

/**
 * Prepares one run of `argv` on a machine: a name in test/machines, a path or an object. Spawn the result's
 * `command` with its `args` and `env`, and call `cleanup()` afterwards. Until then, further processes
 * started with the same `env` share the machine's state.
 *
 * `env` adds variables, or removes those given as undefined. `logCalls` makes `readCalls()` work.
 * `emptyPython` puts an environment with no packages first on PATH, so that the real one's are not judged.
 * `small` scales the GPUs' memory down, so that the standard and deep levels can test it.
 */
function prepareLaunch(
  given,
  [command, ...args],
  { env = {}, logCalls = false, emptyPython = false, small = false, cli = CLI } = {},
) {
  const machine = small ? shrink(loadMachine(given)) : loadMachine(given);
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'simulated-machine-')));
  const cleanup = () => fs.rmSync(folder, { recursive: true, force: true });
  const readCalls = () =>
    fs
      .readFileSync(`${folder}/calls`, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  try {
    const variables = Object.entries({ ...furnish(machine, folder, { cli, logCalls, emptyPython }), ...env });
    checkPlantedCalls(machine);
    const plain = {
      command,
      args,
      env: Object.fromEntries(variables.filter(([, set]) => set !== undefined)),
    };
    return { ...sandboxed(plain, { machine, folder }), machine, folder, readCalls, cleanup };
  } catch (error) {
    cleanup();
    throw error;
  }
}

module.exports = { CLI, prepareLaunch };
