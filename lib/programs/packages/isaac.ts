import type { KnownPackage } from '../known-packages';

export default {
  name: 'isaac',
  kind: 'python',
  matches: /^isaac(gym|sim|lab)$/,
  renders: () => ['draw', 'interop'],
  deviceSetting: 'graphics_device_id',
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
