// Gives the real libEGL a machine's vendor library, and hides those of the real machine.
const fs = require('node:fs');
const path = require('node:path');
const { BUILD } = require('./libraries.cjs');
const { MachineError } = require('./machine-file.cjs');

const VENDOR = path.join(BUILD, 'libegl-vendor.so');
const MESA_VENDOR_FILE = '/usr/share/glvnd/egl_vendor.d/50_mesa.json';
const INSTALL_EGL = 'apt-get install libegl-dev libglvnd-dev libegl-mesa0 libgl1-mesa-dri';

const hasEgl = () => [VENDOR, MESA_VENDOR_FILE].every(fs.existsSync);

/** Returns the variables that point libEGL at a folder under `folder`. */
function installEgl({ egl }, folder) {
  const vendors = `${folder}/share/glvnd/egl_vendor.d`;
  const env = { __EGL_VENDOR_LIBRARY_DIRS: vendors };
  if (egl.driver === 'none') return env;
  if (!hasEgl()) throw new MachineError(`This machine needs EGL: run \`${INSTALL_EGL}\``);
  fs.mkdirSync(vendors, { recursive: true });
  if (egl.driver === 'nvidia') fs.symlinkSync(VENDOR, `${folder}/lib/libEGL_nvidia.so.0`);
  if (egl.driver === 'nvidia' && egl.vendorFile !== false) {
    const file = { file_format_version: '1.0.0', ICD: { library_path: 'libEGL_nvidia.so.0' } };
    fs.writeFileSync(`${vendors}/10_nvidia.json`, JSON.stringify(file));
  } else {
    fs.copyFileSync(MESA_VENDOR_FILE, `${vendors}/50_mesa.json`);
  }
  return { ...env, LIBGL_ALWAYS_SOFTWARE: 'true', LP_NUM_THREADS: '0', MESA_SHADER_CACHE_DISABLE: 'true' };
}

module.exports = { INSTALL_EGL, hasEgl, installEgl };
