// Every file in packages/, so that adding one needs no other change. In a bundle, scripts/package-list.mjs replaces this
// file with imports of them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { KnownPackage } from './known-packages';

const FOLDER = join(__dirname, 'packages');

export const KNOWN_PACKAGES: readonly KnownPackage[] = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.ts'))
  .sort()
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the names are not known until the folder is read
  .map((file) => (require(join(FOLDER, file)) as { default: KnownPackage }).default);
