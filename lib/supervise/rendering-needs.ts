import type { Settings } from '../model/options';
import type { Report } from '../model/report';

/** What the check after a failed job must require, where the job died of this problem. */
export function renderingNeedsAfter(code: string | undefined, { devices }: Report): Partial<Settings> {
  switch (code) {
    case 'egl-init-failed':
      return { egl: true };
    case 'vulkan-no-driver':
    case 'vulkan-device-setup-failed':
      return { vulkan: true };
    // The job's Vulkan had started, perhaps through a loader of its own, so a lack of ours would explain nothing.
    case 'vulkan-device-lost':
    case 'interop-failed':
      return devices.every(({ chosen, vulkanIndex }) => !chosen || vulkanIndex !== null)
        ? { vulkan: true }
        : {};
    default:
      return {};
  }
}
