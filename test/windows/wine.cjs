// Runs Node for Windows under Wine, on a simulated machine.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { join } = require('node:path');
const { prepareLaunch } = require('../simulator/launch.cjs');

const BUILD = join(__dirname, '../../build-windows');
const DRIVE = join(BUILD, 'wine/drive_c');
const SYSTEM32 = join(DRIVE, 'windows/system32');
const CLI = 'C:\\node_modules\\gpu-doctor\\dist\\cli.js';
const DRIVER_FILES = ['nvcuda.dll', 'nvml.dll'];

/** The overrides keep Wine from offering to download Mono and Gecko, and from opening its debugger. */
const WINE_VARIABLES = {
  WINEPREFIX: join(BUILD, 'wine'),
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=;winedbg.exe=d',
};

function installDriver(folder = SYSTEM32) {
  for (const name of DRIVER_FILES) fs.copyFileSync(join(BUILD, 'simulator', name), join(folder, name));
}

function removeDriver(folder = SYSTEM32) {
  for (const name of DRIVER_FILES) fs.rmSync(join(folder, name), { force: true });
}

/** `finished` resolves with `{ status, stdout, stderr, calls }`. Node under Wine can write to files, and not to pipes. */
function startNode(
  machine,
  args,
  { executable = 'C:\\node.exe', cwd = DRIVE, env = {}, logCalls = true } = {},
) {
  const launch = prepareLaunch(machine, ['wine'], { logCalls });
  const files = ['stdout', 'stderr'].map((name) => join(launch.folder, name));
  const descriptors = files.map((file) => fs.openSync(file, 'w'));
  const child = spawn('wine', [executable, ...args], {
    cwd,
    // The machine's folder keeps its Unix path, which both the DLLs under Wine and the Linux Vulkan layer can open.
    env: { ...launch.env, ...WINE_VARIABLES, ...env },
    stdio: ['ignore', ...descriptors],
  });
  descriptors.forEach((descriptor) => fs.closeSync(descriptor));
  const finished = once(child, 'exit')
    .then(([status]) => {
      const [stdout, stderr] = files.map((file) => fs.readFileSync(file, 'utf8'));
      return { status, stdout, stderr, calls: logCalls ? launch.readCalls() : null };
    })
    .finally(launch.cleanup);
  return { child, finished, readCalls: launch.readCalls };
}

const runNode = (machine, args, options) => startNode(machine, args, options).finished;

async function reportOn(machine, flags = [], options = {}) {
  const result = await runNode(machine, [CLI, '--json', ...flags], options);
  if (!result.stdout) throw new Error(`There is no report.\n${result.stderr}`);
  return { ...result, report: JSON.parse(result.stdout) };
}

module.exports = {
  CLI,
  DRIVE,
  SYSTEM32,
  WINE_VARIABLES,
  installDriver,
  removeDriver,
  reportOn,
  runNode,
  startNode,
};
