// The node page's tables of measured rates.
import { peerResultsOf, type PeerResult } from '../../compare/saved-facts';
import { labelOf } from '../../model/machine';
import type { Device, ExpectedSpeed, Report } from '../../model/report';
import { SPEED_NAMES, SPEEDS } from '../speeds';
import { markup, note, table, type Content } from './markup';
import { badge } from './page';
import { formatRate } from '../../model/units';

/** A bar whose full width is the expected rate, with a mark at the floor. */
function gauge(rate: number, { expected, floor }: ExpectedSpeed): Content {
  const percent = (value: number) => Math.round(100 * Math.min(value / expected, 1));
  return markup`<svg class="gauge" viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
    <rect class="track" y="2" width="100" height="6"/>
    <rect class="measured" y="2" width="${percent(rate)}" height="6"/>
    <rect class="floor" x="${percent(floor) - 1}" width="1.5" height="10"/>
  </svg>`;
}

function speedCell(rate: number | undefined, expectation: ExpectedSpeed | null | undefined): Content {
  if (rate === undefined) return '–';
  if (!expectation) return formatRate(rate);
  const { expected, floor } = expectation;
  const measured = rate < floor ? badge('warning', formatRate(rate)) : formatRate(rate);
  const belowFloor = rate < floor && markup`<small>below the floor of ${formatRate(floor)}</small>`;
  return markup`${measured} <span class="note">(expected ${formatRate(expected)})</span>${gauge(rate, expectation)}${belowFloor}`;
}

export function speedTable(devices: Device[]): Content[] {
  const names = SPEED_NAMES.filter((name) => name !== 'loadGops').filter((name) =>
    devices.some(({ speeds }) => speeds[name] !== undefined),
  );
  if (names.length === 0) return [];
  const rows = devices.map((device) => [
    labelOf(device),
    ...names.map((name) => speedCell(device.speeds[name], device.expectedSpeeds?.[name])),
  ]);
  const hasExpected = devices.some(({ expectedSpeeds }) => names.some((name) => expectedSpeeds?.[name]));
  return [
    table(
      ['GPU', ...names.map((name) => markup`${SPEEDS[name].name}<small>${SPEEDS[name].unit}</small>`)],
      rows,
    ),
    note([
      hasExpected
        ? 'Each bar shows the measured rate as a share of the expected one, and the mark is the lowest acceptable rate. Both come from figures published by NVIDIA DCGM and Azure.'
        : 'This report has no expected figures for these GPUs.',
      names.some((name) => SPEEDS[name].unit === 'TFLOPS') &&
        " TFLOPS are those of gpu-doctor's own kernels: compare them between GPUs of one model, and not with a data sheet.",
    ]),
  ];
}

function peerCell(result: PeerResult | null): Content {
  if (typeof result === 'number') return formatRate(result);
  return result === 'corrupted' || result === 'failed' ? badge('bad', result) : (result ?? '–');
}

export function peerMatrix({ devices, facts }: Report): Content[] {
  const resultOf = peerResultsOf(facts);
  const results = devices.map((from) => devices.map((to) => resultOf(from.id, to.id)));
  if (results.flat().every((result) => result === null)) return [];
  const rows = devices.map((from, row) => [
    labelOf(from),
    ...(results[row] ?? []).map((result, column) => row !== column && peerCell(result)),
  ]);
  return [
    table(['From \\ to', ...devices.map(labelOf)], rows, 'matrix'),
    note(
      'Rates are in GB/s, and every copy was compared with its source. A dash marks a pair that was not tested.',
    ),
  ];
}
