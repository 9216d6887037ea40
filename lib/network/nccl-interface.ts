// NCCL's settings, and the interface that it chooses by them.
import { isIPv4, SocketAddress } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { orNull, readText } from '../host/files';
import type { NetworkInterface } from '../model/facts/network';

export type NcclSettings = Record<string, string>;

export const isLoopback = (address: string): boolean => /^(::ffff:)?127\.|^::1$/.test(address);

/** A link-local IPv6 address means nothing without an interface of this node. */
export function withScope(address: string, interfaceName: string): string {
  return address.startsWith('fe80:') ? `${address}%${interfaceName}` : address;
}

/** The first line that sets a name wins. */
export function parseNcclConf(text: string): NcclSettings {
  const lines = [...text.matchAll(/^(NCCL_\w+)=(.*)$/gm)].reverse();
  return Object.fromEntries(lines.map(([, name = '', value = '']) => [name, value]));
}

/** The environment comes before the user's file, and that before the system's. */
export async function readNcclSettings(env: NodeJS.ProcessEnv): Promise<NcclSettings> {
  const files = ['/etc/nccl.conf', env.NCCL_CONF_FILE ?? join(orNull(homedir) ?? '/', '.nccl.conf')];
  const texts = await Promise.all(files.map((file) => readText(file)));
  return Object.fromEntries([
    ...texts.flatMap((text) => Object.entries(parseNcclConf(text ?? ''))),
    ...Object.entries(env).flatMap(([name, value = '']) =>
      name.startsWith('NCCL_') ? [[name, value] as const] : [],
    ),
  ]);
}

/** `list` is written as NCCL_SOCKET_IFNAME is: prefixes, after `^` to leave them out and `=` for whole names. */
function named(candidates: NetworkInterface[], list: string): NetworkInterface[] {
  const [, negated, exact, names = ''] = /^(\^)?(=)?(.*)$/s.exec(list) ?? [];
  const entries = names.split(',').flatMap((entry) => entry.replace(/:.*/, '') || []);
  const isListed = ({ name }: NetworkInterface) =>
    entries.length === 0 || entries.some((entry) => (exact ? name === entry : name.startsWith(entry)));
  return candidates
    .filter((each) => isListed(each) !== Boolean(negated))
    .filter((each, place, all) => all.findIndex(({ name }) => name === each.name) === place);
}

function inSubnetOf(candidates: NetworkInterface[], root: string): NetworkInterface[] {
  const numberOf = (address: string) =>
    address.split('.').reduce((sum, part) => (sum << 8) | Number(part), 0);
  return candidates.filter(
    ({ address, netmask }) =>
      isIPv4(root) && isIPv4(address) && ((numberOf(address) ^ numberOf(root)) & numberOf(netmask)) === 0,
  );
}

/** The interfaces that NCCL 2.28 and later would use. Its ranks find each other on the first. */
export function matchingInterfaces(
  interfaces: NetworkInterface[],
  settings: NcclSettings,
): NetworkInterface[] {
  const { NCCL_SOCKET_IFNAME: list = '', NCCL_SOCKET_FAMILY: family, NCCL_COMM_ID: root } = settings;
  const candidates = interfaces.filter(
    ({ address, running }) =>
      running && address !== '::1' && family !== (isIPv4(address) ? 'AF_INET6' : 'AF_INET'),
  );
  const byName = (lists: string[]) => lists.map((each) => named(candidates, each));
  const choices = [
    inSubnetOf(candidates, root?.replace(/:\d+$/, '') ?? ''),
    ...byName(list.length > 1 ? [list] : ['ib', '^docker,lo,virbr', 'docker', 'lo', 'virbr']),
  ];
  return choices.find(({ length }) => length > 0) ?? [];
}

/** An id holds the socket address on which NCCL listens. Its layout is private, so every aligned place is tried. */
export function interfaceInUniqueId(
  bytes: number[],
  interfaces: NetworkInterface[],
): NetworkInterface | null {
  const id = Buffer.from(bytes);
  for (let at = 0; at + 24 <= id.length; at += 4) {
    const family = id.readUInt16LE(at);
    const groups = id.toString('hex', at + 8, at + 24).replace(/(.{4})(?!$)/g, '$1:');
    const address =
      (family === 2 && id.subarray(at + 4, at + 8).join('.')) ||
      (family === 10 && new SocketAddress({ address: groups, family: 'ipv6' }).address);
    const found = interfaces.find((each) => each.address === address);
    if (found) return found;
  }
  return null;
}

/** 22803 as `2.28.3`. Up to 2.8, the number had one digit less. */
export function formatNcclVersion(code: number): string {
  const unit = code >= 10_000 ? 10_000 : 1000;
  return [Math.floor(code / unit), Math.floor((code % unit) / 100), code % 100].join('.');
}
