import type { KnownPackage } from '../known-packages';

export default {
  name: 'isaac',
  kind: 'python',
  matches: /^isaac(sim|lab)$/,
  renders: () => ['draw', 'interop'],
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
