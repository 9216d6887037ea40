import { readdirSync, readFileSync } from 'node:fs';
import Ajv from 'ajv';
import * as v from 'valibot';
import { compare } from '../../lib/compare/compare';
import { reportSchema } from '../../lib/model/report-schema';
import { succeed } from '../support/commands';
import { reportOn } from '../support/simulate';

const SAVED = 'test/fixtures/reports';
const published = readFileSync('schema/report.schema.json', 'utf8');
const validate = new Ajv({ strict: true, allErrors: true }).compile(JSON.parse(published));
const errorsIn = (report) => (validate(report) ? [] : validate.errors);
const saved = (name) => JSON.parse(readFileSync(`${SAVED}/${name}`, 'utf8'));

test('schema/report.schema.json is current (`npm run schema`)', async () => {
  expect(await succeed([process.execPath, 'scripts/report-schema.mjs'])).toBe(published);
});

test.each([
  ['a healthy node', 'workstation', []],
  ['the passive level', 'server-8gpu', ['--level', 'passive']],
  ['the deep level', 'tiny-pair', ['--level', 'deep', '--duration', '1']],
  ['a faulty GPU', 'flipped-bit', ['--device', '5', '--min-memory', '1MiB', '--timeout', '100']],
  ['no driver', { extends: 'tiny', libraries: { 'libcuda.so.1': 'none', 'libnvidia-ml.so.1': 'none' } }, []],
])('the report of %s validates, and has no field that the schema lacks', async (_name, machine, options) => {
  const { report } = await reportOn(machine, ...options);
  expect(errorsIn(report)).toEqual([]);
  expect(v.parse(reportSchema, report)).toEqual(report);
});

test('a later release may add fields and codes, but not change a verdict', () => {
  const report = saved('0.1.0.json');
  for (const part of [report, report.host, report.options, report.devices[0], report.findings[0]])
    part.added = 1;
  report.findings[0].code = 'not-invented-yet';
  expect(errorsIn(report)).toEqual([]);
  expect(errorsIn({ ...report, verdict: 'fine' })).not.toEqual([]);
});

// These files were saved by released versions. Never edit them: change the code until they open again.
test.each(readdirSync(SAVED))('the saved report %s opens whole', async (name) => {
  const report = saved(name);
  expect(errorsIn(report)).toEqual([]);
  expect(v.parse(reportSchema, report)).toEqual(report);
  expect(await compare(`${SAVED}/${name}`)).toMatchObject({
    unreadable: [],
    nodes: [{ host: report.host.name, verdict: report.verdict, gpuCount: report.devices.length }],
  });
});
