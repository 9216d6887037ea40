// The search follows src/EGL/icd_enumeration.md in libglvnd.
import type { EglSetup } from '../model/facts/rendering';
import { pathList } from './files';
import { nvidiaManifests } from './vulkan-setup';

const DEFAULT_FOLDERS = ['/etc/glvnd/egl_vendor.d', '/usr/share/glvnd/egl_vendor.d'];
const OVERRIDES = ['__EGL_VENDOR_LIBRARY_FILENAMES', '__EGL_VENDOR_LIBRARY_DIRS'];

export const NVIDIA_EGL_LIBRARY = 'libEGL_nvidia.so.0';

export async function readEglSetup(env: NodeJS.ProcessEnv): Promise<EglSetup> {
  const firstIn = async (entries: string[]) =>
    (await nvidiaManifests(entries, true)).find(({ library }) => library !== null);
  const override = OVERRIDES.find((name) => env[name] !== undefined) ?? null;
  const usual = await firstIn(DEFAULT_FOLDERS);
  const read = override ? await firstIn(pathList(env[override])) : usual;
  return {
    override,
    vendorFile: read?.path ?? null,
    bypassed: read ? null : (usual?.path ?? null),
    library: (read ?? usual)?.library ?? NVIDIA_EGL_LIBRARY,
    loadError: null,
  };
}
