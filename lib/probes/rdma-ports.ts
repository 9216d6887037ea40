// Reads the RDMA ports from sysfs. The adapter's firmware answers these reads, so they can hang and belong in a worker.
import { readFileSync } from 'node:fs';
import type { RdmaPort } from '../model/facts/rdma';
import { namesIn, orNull } from '../host/files';

/** The counters that the InfiniBand specification gives to faults of the link itself. */
const ERROR_COUNTERS = [
  'symbol_error',
  'link_error_recovery',
  'link_downed',
  'port_rcv_errors',
  'port_rcv_remote_physical_errors',
  'local_link_integrity_errors',
  'excessive_buffer_overrun_errors',
];

function readPort(folder: string, adapter: string, port: number): RdmaPort {
  // A driver refuses the files that it has no value for.
  const read = (name: string) => orNull(() => readFileSync(`${folder}/${name}`, 'utf8').trim());
  // A state is written as "4: ACTIVE", and a rate as "400 Gb/sec (4X NDR)".
  const readState = (name: string) => read(name)?.replace(/^\d+: /, '') ?? null;
  const [state, physicalState] = [readState('state'), readState('phys_state')];
  const isUp = state === 'ACTIVE' || physicalState === 'LinkUp';
  const errors = ERROR_COUNTERS.flatMap((name) => {
    const count = read(`counters/${name}`) ?? '';
    return /^\d+$/.test(count) ? [[name, Number(count)] as const] : [];
  });
  return {
    adapter,
    port,
    linkLayer: read('link_layer'),
    state,
    physicalState,
    rateGbps: (isUp && parseFloat(read('rate') ?? '')) || null,
    errors: Object.fromEntries(errors),
  };
}

export function readRdmaPorts({ folder }: { folder: string }, announce: (call: string) => void): RdmaPort[] {
  return namesIn(folder).flatMap((adapter) =>
    namesIn(`${folder}/${adapter}/ports`).map((port) => {
      const portFolder = `${folder}/${adapter}/ports/${port}`;
      announce(`read ${portFolder}`);
      return readPort(portFolder, adapter, Number(port));
    }),
  );
}
