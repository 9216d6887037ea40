import { identityOf, type Identity } from '../compare/saved-facts';
import type { Facts } from '../model/facts/facts';
import type { Report } from '../model/report';

const HOME = '/home/user';

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
/** A UUID, or the start of one: after its tag at any length, or else from eight digits on. */
const UUID_OR_START =
  /(?<=\b(?:GPU|MIG)-)[0-9a-f]+(?:-[0-9a-f]+)*(?![0-9a-z])|(?<![0-9a-z])[0-9a-f]{8}(?:-[0-9a-f]+){0,4}/gi;
const SERIAL = /(serial(?: number| no\.?)?\s*[:=]\s*)[\w-]+/gi;
/** Windows's user folders, which WSL mounts, may have spaces in their names. */
const HOME_FOLDER = /\/(home|Users)\/[^/:\s'"`,]+(?:(?<=\/Users\/\S+)(?: [^/:\s'"`,]+){1,3}(?=\/))?/g;

const WINDOWS_HOME_FOLDER = /(?<=\b[a-z]:\\+Users\\+)[^\\/:;\s"`,]+(?:(?: [^\\/:;\s"`,]+){1,3}(?=\\))?/gi;

/** Names that identify nobody, and that mean something else in paths: a Jetson's user is `nvidia`. */
const COMMON_NAMES = new Set(
  'root user admin ubuntu debian localhost host node nvidia cuda gpu docker python python3 torch conda dev lib local'.split(
    ' ',
  ),
);

/** Fields that hold one of our own words, whatever a host or a user is called. */
const OUR_WORDS = new Set(
  'verdict level status state severity blame code kind role backend known reached problem tries check installer targets library container driver platform arch distribution only skip skipReason'.split(
    ' ',
  ),
);

/** Gives each UUID a stand-in, and each start of one a start of its stand-in, so that lists still match. */
function uuidReplacer(content: unknown): (text: string) => string {
  const known = [...new Set(JSON.stringify(content).toLowerCase().match(UUID))];
  const standIn = (index: number) => `${String(index + 1).padStart(8, '0')}-0000-0000-0000-000000000000`;
  return (text) =>
    text.replace(UUID_OR_START, (found: string, offset: number) => {
      const matches = known.flatMap((uuid, index) =>
        uuid.startsWith(found.toLowerCase()) ? standIn(index) : [],
      );
      const [only] = matches;
      if (only !== undefined && matches.length === 1) return only.slice(0, Math.max(found.length, 8));
      // Every stand-in begins with 0, and none with f.
      if (matches.length > 1) return '0';
      const tagged = /(GPU|MIG)-$/i.test(text.slice(Math.max(0, offset - 4), offset));
      return tagged && found.length >= 4 ? found.replace(/[^-]/g, 'f') : found;
    });
}

function wholeWord(name: string, flags = 'gu'): RegExp {
  return new RegExp(
    `(?<![\\p{L}\\p{N}])${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(?![\\p{L}\\p{N}])`,
    flags,
  );
}

export const identifiesNobody = (name: string): boolean => COMMON_NAMES.has(name);

/** `isEverywhere` is for a name that stands bare in the text, as a host's does in a log. */
export function nameReplacer(name: string, standIn: string, isEverywhere = false): (text: string) => string {
  // In its own letter case only, since a host may be called after its GPUs: h100.
  if (isEverywhere || !/^([a-z]+|\d+)$/i.test(name)) {
    const exact = wholeWord(name);
    return (text) => text.replace(exact, standIn);
  }
  const pattern = wholeWord(name, 'giu');
  // A plain word, such as "will", is a name only in a path, an address, a setting or a command.
  return (text) =>
    text.replace(/`[^`]*`|\S+/g, (word) => (/[/@=`]|:\d/.test(word) ? word.replace(pattern, standIn) : word));
}

export function mapText(
  value: unknown,
  replace: (text: string) => string,
  replaceKey: (key: string) => string,
): unknown {
  if (typeof value === 'string') return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapText(item, replace, replaceKey));
  if (typeof value !== 'object' || value === null) return value;
  const mapField = (key: string, item: unknown) => {
    if (key === 'serial' && typeof item === 'string') return 'removed';
    return OUR_WORDS.has(key) && /^[\w,-]*$/.test(String(item)) ? item : mapText(item, replace, replaceKey);
  };
  return Object.fromEntries(
    Object.entries(value).map(([key, item]: [string, unknown]) => [replaceKey(key), mapField(key, item)]),
  );
}

/** Removes one machine's names from text. The UUIDs in `content` get their stand-ins in the order of their appearance. */
export function redactorFor(
  hostName: string,
  identity: Identity | null,
  content: unknown,
): (text: string) => string {
  const hosts = [hostName, identity?.hostname ?? ''].flatMap((name) => [name, name.split('.')[0] ?? '']);
  const home = identity?.home?.replace(/\/+$/, '') ?? '';
  // Folders go by the short form of a domain login, such as name@corp.example, CORP\name or CORP+name.
  const users = [identity?.user ?? '', home.split(/[/\\]/).at(-1) ?? ''].flatMap((name) => [
    name,
    name.replace(/^.*[\\+]|@.*$/g, ''),
  ]);
  const names = [
    ...hosts.map((name) => [name, 'host'] as const),
    ...users.map((name) => [name, 'user'] as const),
  ]
    .filter(
      ([name]) => name.length > 1 && !COMMON_NAMES.has(name) && !/^(tmp|home|opt|workspace|app)$/.test(name),
    )
    .sort(([a], [b]) => b.length - a.length);

  // A home such as /root or /tmp says nothing about its owner.
  const ownHome = home.lastIndexOf('/') > 0 ? wholeWord(home) : null;
  const steps: ((text: string) => string)[] = [
    uuidReplacer(content),
    (text) => text.replace(SERIAL, '$1removed'),
    (text) => (ownHome ? text.replace(ownHome, HOME) : text).replace(HOME_FOLDER, '/$1/user'),
    (text) => (home.includes('\\') ? text.replace(wholeWord(home, 'giu'), 'C:\\Users\\user') : text),
    (text) => text.replace(WINDOWS_HOME_FOLDER, 'user'),
    ...names.map(([name, standIn]) => nameReplacer(name, standIn)),
  ];
  return (text) => steps.reduce((result, step) => step(result), text);
}

/**
 * A copy without host and user names, home paths, UUIDs and serial numbers. The same thing gets the same
 * stand-in everywhere, facts included.
 */
export function redactReport(report: Report): Report {
  const replace = redactorFor(report.host.name, identityOf(report.facts), [report.devices, report]);
  // Only keys that are data, such as UUIDs and paths, and never the names of fields.
  const redacted = mapText(report, replace, (key) => (/^\w+$/.test(key) ? key : replace(key))) as Report;

  redacted.host.name = 'host';
  const host = (redacted.facts as Partial<Facts> | null | undefined)?.host;
  if (host) Object.assign(host, { name: 'host', identity: { hostname: 'host', user: 'user', home: HOME } });
  return redacted;
}
