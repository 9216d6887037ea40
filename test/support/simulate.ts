import { spawn } from 'node:child_process';
import { expectWellTypedFacts } from './fact-types';
import { CLI, prepareLaunch } from '../simulator/launch.cjs';

export { loadMachine } from '../simulator/machine-file.cjs';
export { INSTALL_VULKAN, hasVulkan } from '../simulator/vulkan.cjs';
export { CLI };

/**
 * Starts `argv` on a machine: a name, a path or an object. Gives the live `child`, the run's `folder`,
 * `readCalls()`, `waitForCall(matches)`, and `finished`, which resolves as onMachine does.
 *
 * Options are `env`, `input` (null leaves stdin open), and those of `spawn`.
 */
export function startOnMachine(machine, argv, { env = {}, input = '', ...spawnOptions } = {}) {
  const launch = prepareLaunch(machine, argv, { env, logCalls: true, emptyPython: true });
  const child = spawn(launch.command, launch.args, { env: launch.env, ...spawnOptions });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  // A command need not read its input.
  child.stdin?.on('error', () => {});
  if (input !== null) child.stdin?.end(input);

  const finished = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (...ending) => resolve(ending));
  })
    .then(([status, signal]) => ({ status, signal, ...output, calls: launch.readCalls() }))
    .finally(launch.cleanup);

  async function waitForCall(matches) {
    while (child.exitCode === null && child.signalCode === null) {
      const call = launch.readCalls().find(matches);
      if (call) return call;
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    const call = (await finished).calls.find(matches);
    if (!call)
      throw new Error(`The command ended without making the call.\n${output.stdout}${output.stderr}`);
    return call;
  }

  return { child, finished, waitForCall, folder: launch.folder, readCalls: launch.readCalls };
}

/** Resolves with `{ status, signal, stdout, stderr, calls }`. docs/contributing/simulator.md describes `calls`. */
export async function onMachine(machine, argv, options = {}) {
  return startOnMachine(machine, argv, options).finished;
}

/** Runs the built command. Set variables in the machine's `env`. */
export function doctor(machine, ...args) {
  return onMachine(machine, [process.execPath, CLI, ...args]);
}

/** As `doctor` with `--json`, and with the parsed `report` beside `status` and the rest. Its facts must fit their types. */
export async function reportOn(machine, ...args) {
  const result = await doctor(machine, ...args, '--json');
  const report = parseReport(result);
  expectWellTypedFacts(report.facts);
  return { ...result, report };
}

function parseReport(result) {
  try {
    return JSON.parse(result.stdout);
  } catch (cause) {
    throw new Error(`No report (exit ${result.status ?? result.signal}):\n${result.stdout}${result.stderr}`, {
      cause,
    });
  }
}
