// Runs a command on a simulated machine, or prints the machine's file.
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';

const USAGE = `Usage: npm run -s simulate -- [--small] MACHINE COMMAND...
       npm run -s simulate -- --print MACHINE
MACHINE is a name in test/machines, the path of a machine file, or the path of a file that holds
the output of \`nvidia-smi -q\` or \`nvidia-smi -q -x\`. --small scales the GPUs' memory down,
for the standard and deep levels. See docs/contributing/simulator.md.`;

const onlyPrints = process.argv[2] === '--print';
const small = process.argv[2] === '--small';
const [machine, ...argv] = process.argv.slice(onlyPrints || small ? 3 : 2);
if (onlyPrints ? machine === undefined || argv.length > 0 : argv.length === 0) {
  console.error(USAGE);
  process.exit(2);
}

const setup = fileURLToPath(new URL('setup.mjs', import.meta.url));
// Set-up's output goes to stderr, which leaves stdout to the command.
const { status } = spawnSync(process.execPath, [setup, onlyPrints ? '--dependencies' : '--simulator'], {
  stdio: ['ignore', 2, 2],
});
if (status !== 0) process.exit(2);

// These need packages that set-up may only just have installed.
const { prepareLaunch } = await import('../test/simulator/launch.cjs');
const { MachineError, readMachine } = await import('../test/simulator/machine-file.cjs');

let launch;
try {
  if (onlyPrints) {
    const file = `${JSON.stringify(readMachine(machine), null, 2)}\n`;
    await new Promise((resolve) => process.stdout.write(file, resolve));
    process.exit();
  }
  launch = prepareLaunch(machine, argv, { small });
} catch (error) {
  if (!(error instanceof MachineError)) throw error;
  console.error(`simulate: ${error.message}`);
  process.exit(2);
}
for (const note of launch.machine.notes) console.error(`simulate: ${note}`);

// A terminal sends Ctrl-C to its whole foreground group, and a second copy would mean "stop at once".
function isInForeground() {
  const [, , group, , , foregroundGroup] = fs
    .readFileSync('/proc/self/stat', 'utf8')
    .split(') ')
    .at(-1)
    .split(' ');
  return group === foregroundGroup;
}
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2']) {
  const isFromKeyboard = signal === 'SIGINT' || signal === 'SIGQUIT';
  process.on(signal, () => (isFromKeyboard && isInForeground()) || child.kill(signal));
}

process.on('exit', launch.cleanup);

// Only after the listeners: a signal between the two would end this process and orphan the command.
const child = spawn(launch.command, launch.args, { env: launch.env, stdio: 'inherit' });
child.on('error', (error) => {
  console.error(`simulate: cannot run ${launch.command}: ${error.code}`);
  process.exit(error.code === 'ENOENT' ? 127 : 126);
});
child.on('exit', (code, signal) => {
  process.exitCode = code ?? 128 + os.constants.signals[signal];
  if (signal === 'SIGINT' || signal === 'SIGTERM' || signal === 'SIGHUP') {
    launch.cleanup();
    process.removeAllListeners(signal).kill(process.pid, signal);
  }
});
