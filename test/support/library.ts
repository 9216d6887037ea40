import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch';
import { CLI, onMachine } from './simulate';

/** Runs the body of an async function with the built library on a machine. Gives what it returns, and the driver's calls. */
export async function withLibrary(machine, body, nodeFlags = []) {
  const path = join(scratchFolder(), 'caller.cjs');
  writeFileSync(
    path,
    `const doctor = require(${JSON.stringify(join(CLI, '../index.js'))});
     const fs = require('node:fs');
     const { setTimeout: sleep } = require('node:timers/promises');
     const inMachine = (name) => process.env.SIMULATED_MACHINE_DIR + '/' + name;
     const untilCall = async (name) => {
       while (!fs.readFileSync(inMachine('calls'), 'utf8').includes(name)) await sleep(10);
     };
     (async () => { ${body} })().then((result) => console.log(JSON.stringify(result)));`,
  );
  const { stdout, stderr, calls } = await onMachine(machine, [process.execPath, ...nodeFlags, path]);
  expect(stderr).toBe('');
  return { result: JSON.parse(stdout), calls };
}
