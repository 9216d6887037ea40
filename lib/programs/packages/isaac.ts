import type { KnownPackage } from '../known-packages';

export default {
  name: 'isaac',
  kind: 'python',
  matches: /^isaac(gym|sim|lab)$/,
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
