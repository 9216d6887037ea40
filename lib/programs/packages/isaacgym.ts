import type { KnownPackage } from '../known-packages';

export default {
  name: 'isaacgym',
  kind: 'python',
  renders: () => ['draw', 'interop'],
  deviceSetting: 'graphics_device_id',
  // PhysX does so.
  opensUnversionedDriver: true,
} satisfies KnownPackage;
