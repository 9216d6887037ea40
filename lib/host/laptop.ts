// Whether the machine is a laptop, by what its firmware and its power supplies say.
import type { HostFacts } from '../model/facts/host';
import { listFolder, readText } from './files';

/** SMBIOS's chassis types: portable, laptop, notebook, sub-notebook, tablet, convertible and detachable. */
const PORTABLE_CHASSIS = ['8', '9', '10', '14', '30', '31', '32'];
/** "Other" and "unknown". */
const UNSTATED_CHASSIS = ['1', '2'];
const FIELD_BYTES = 32;

/** The folders of the batteries that power the machine itself. A UPS has its own type, and a mouse has the scope "Device". */
async function findBatteries(supplies: string): Promise<string[]> {
  const batteries: string[] = [];
  for (const name of (await listFolder(supplies)) ?? []) {
    const read = (field: string) => readText(`${supplies}/${name}/${field}`, FIELD_BYTES);
    if ((await read('type')) !== 'Battery' || (await read('scope')) === 'Device') continue;
    if ((await read('present')) !== '0') batteries.push(`${supplies}/${name}`);
  }
  return batteries;
}

/** A battery decides only where the firmware names no chassis, since some UPSes pose as one. */
export async function readLaptop(classes = '/sys/class'): Promise<HostFacts['laptop']> {
  const chassis = await readText(`${classes}/dmi/id/chassis_type`, FIELD_BYTES);
  const isPortable = PORTABLE_CHASSIS.includes(chassis ?? '');
  if (chassis && !isPortable && !UNSTATED_CHASSIS.includes(chassis)) return undefined;
  const batteries = await findBatteries(`${classes}/power_supply`);
  if (!isPortable && batteries.length === 0) return undefined;
  const states = await Promise.all(batteries.map((folder) => readText(`${folder}/status`, FIELD_BYTES)));
  return { onBattery: states.includes('Discharging') };
}
