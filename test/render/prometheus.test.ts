import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { renderPrometheus } from '../../lib/render/prometheus';
import { findingOf, gpuOf, reportOf } from '../support/reports';
import { describeIf } from '../support/requires';
import { scratchFolder } from '../support/scratch';

const PROMTOOL = '.cache/daemons/usr/bin/promtool';
const { id } = gpuOf('n1', 0);
const failed = reportOf('n1', {
  gpus: 1,
  gpu: () => ({ name: 'A "B"\\\nC', state: 'faulty', speeds: { memoryGBps: 2600.5 } }),
  verdict: 'not-ready',
  usable: [],
  checks: [{ id: 'kernels', device: id, status: 'fail', summary: '' }],
  findings: [findingOf('wrong-result', { device: id }), findingOf('wrong-result', { device: id })],
});

test('gives the verdict, the time, and each GPU, check and finding', () => {
  expect(renderPrometheus(failed).split('\n')).toEqual(
    expect.arrayContaining([
      'gpu_doctor_ready 0',
      'gpu_doctor_verdict{verdict="not-ready"} 1',
      'gpu_doctor_verdict{verdict="ready"} 0',
      'gpu_doctor_last_run_timestamp_seconds 1767323045',
      `gpu_doctor_gpu_info{gpu="${id}",pci_bus_id="0000:1b:00.0",model="A \\"B\\"\\\\\\nC"} 1`,
      `gpu_doctor_gpu_state{gpu="${id}",state="faulty"} 1`,
      `gpu_doctor_gpu_speed_bytes_per_second{gpu="${id}",path="memory"} 2600500000000`,
      `gpu_doctor_check_status{check="kernels",gpu="${id}",status="fail"} 1`,
      `gpu_doctor_findings{code="wrong-result",severity="fail",blame="hardware",gpu="${id}"} 2`,
    ]),
  );
});

describeIf(existsSync(PROMTOOL), 'scripts/install/schedulers.sh')('promtool', () => {
  test.each([
    ['a healthy node', reportOf('n1')],
    ['a failure', failed],
    ['a node with nothing', reportOf('n1', { gpus: 0, host: { driverVersion: null, cudaVersion: null } })],
  ])('accepts %s', (_name, report) => {
    const input = renderPrometheus(report);
    expect(spawnSync(PROMTOOL, ['check', 'metrics'], { input, encoding: 'utf8' })).toMatchObject({
      status: 0,
      stderr: '',
    });
  });

  const findings = (changes) => ({ findings: [findingOf('a-code', changes)] });
  const notReady = (changes) => ({ verdict: 'not-ready', ...findings(changes) });
  test.each([
    [null, {}],
    [null, findings({ severity: 'warn', blame: 'environment' })],
    ['GpuFault', notReady({})],
    ['GpuNodeNotReady', notReady({ blame: 'environment' })],
    ['GpuWarning', findings({ severity: 'warn' })],
    ['GpuCountFell', { gpus: 7 }],
    ['GpuCheckStopped', { startedAt: new Date(0).toISOString() }],
  ])('raises %s, and no other alert, for %j', (alert, changes) => {
    // The node is healthy for ten minutes of promtool's clock, which starts in 1970, and changed for fifty.
    const [before, after] = [{}, changes].map((each) => {
      const report = reportOf('n1', { startedAt: '1970-01-01T00:55:00.000Z', ...each });
      const samples = renderPrometheus(report).matchAll(/^(gpu.*) (\S+)$/gm);
      return new Map(Array.from(samples, ([, series, value]) => [series, value]));
    });
    const input_series = Array.from(after, ([series, value]) => ({
      series,
      values: `${before.get(series) ?? '_'}x10 ${value}x50`,
    }));
    const exp_samples = alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [];
    const expr = 'count by (alertname) (ALERTS{alertstate="firing"})';
    const tests = [
      { interval: '1m', input_series, promql_expr_test: [{ expr, eval_time: '1h', exp_samples }] },
    ];
    const file = join(scratchFolder(), 'alerts.json');
    writeFileSync(file, JSON.stringify({ rule_files: [resolve('examples/prometheus/alerts.yaml')], tests }));
    expect(spawnSync(PROMTOOL, ['test', 'rules', file], { encoding: 'utf8' })).toMatchObject({
      status: 0,
      stderr: '',
    });
  });
});

test('a check has one series', () => {
  expect(renderPrometheus(failed).match(/^gpu_doctor_check_status/gm)).toHaveLength(1);
});

test('a label holds no control character, and compute rates have a metric of their own', () => {
  const gpu = () => ({ name: 'A\x1b[2J\rB\0', speeds: { fp32TFLOPS: 40 } });
  const metrics = renderPrometheus(reportOf('n1', { gpus: 1, gpu }));
  expect(metrics).toMatch(/^[ -~\n]+$/);
  expect(metrics).toMatch(/^gpu_doctor_gpu_operations_per_second\{.*fp32.*\} 40000000000000$/m);
});
