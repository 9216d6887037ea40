import { readLaptop } from '../../lib/host/laptop';
import { scratchFolder } from '../support/scratch';

const BATTERY = { type: 'Battery', present: 1, status: 'Full' };
const [ON_MAINS, ON_BATTERY] = [{ onBattery: false }, { onBattery: true }];

test.each([
  ['a notebook without its battery', 10, null, ON_MAINS],
  ['a convertible that is unplugged', 31, { ...BATTERY, status: 'Discharging' }, ON_BATTERY],
  ["a notebook with a mouse's battery", 10, { ...BATTERY, scope: 'Device', status: 'Discharging' }, ON_MAINS],
  ['an unknown chassis with a battery', 2, BATTERY, ON_MAINS],
  ['a battery alone', null, BATTERY, ON_MAINS],
  ["a mouse's battery", null, { ...BATTERY, scope: 'Device' }, undefined],
  ['a UPS', null, { ...BATTERY, type: 'UPS' }, undefined],
  ['an empty battery bay', 1, { ...BATTERY, present: 0 }, undefined],
  ['a desktop whose UPS poses as a battery', 3, BATTERY, undefined],
  ['no sign at all', null, null, undefined],
])('%s', async (_, chassis, supply, laptop) => {
  const files = Object.entries(supply ?? {}).map(([name, value]) => [
    `power_supply/one/${name}`,
    `${value}\n`,
  ]);
  if (chassis) files.push(['dmi/id/chassis_type', `${chassis}\n`]);
  expect(await readLaptop(scratchFolder(Object.fromEntries(files)))).toEqual(laptop);
});
