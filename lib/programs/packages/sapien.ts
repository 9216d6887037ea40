import type { KnownPackage } from '../known-packages';

export default {
  name: 'sapien',
  kind: 'python',
  related: /^mani-skill2?$/,
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
