// Lays out a machine's driver libraries as NVIDIA's installer would.
const fs = require('node:fs');
const path = require('node:path');
const { MachineError } = require('./machine-file.cjs');

const BUILD = path.join(__dirname, '../../build-simulator');
const NVIDIA_CACHE = path.join(__dirname, '../../.cache/nvidia');

function built(name) {
  const file = path.join(BUILD, name);
  if (!fs.existsSync(file))
    throw new MachineError(`${file} is missing: run \`node scripts/build-simulator.mjs\``);
  return file;
}

// A copy and not a link, since the driver's version is read from the resolved file's name.
function simulatedLibrary(stem, version, folder) {
  const file = `${stem}.${version}`;
  fs.copyFileSync(built(`${stem}.1`), path.join(folder, file));
  return file;
}

function realLibrary(stem, source) {
  const file = path.join(NVIDIA_CACHE, source, `${stem}.1`);
  if (fs.existsSync(file)) return fs.realpathSync(file);
  throw new MachineError(`${file} is missing: run \`scripts/install/nvidia-libraries.sh\``);
}

function installLibraries({ libraries, driver }, folder) {
  fs.mkdirSync(folder);
  for (const [name, source] of Object.entries(libraries)) {
    if (source === 'none') continue;
    const stem = name.replace(/\.1$/, '');
    const version = stem === 'libcuda.so' ? driver.libcudaVersion : driver.version;
    const file = source === 'simulated' ? simulatedLibrary(stem, version, folder) : realLibrary(stem, source);
    fs.symlinkSync(file, path.join(folder, name));
  }
}

const usesRealDriver = ({ libraries }) => Object.values(libraries).some((source) => /^\d+$/.test(source));

/** A misspelt call would plant nothing, and its test would prove nothing. */
function checkPlantedCalls({ faults }) {
  const files = {
    cu: 'libcuda.so.1',
    nv: 'libnvidia-ml.so.1',
    vk: 'libvulkan-layer.so',
    eg: 'libegl-vendor.so',
    gl: 'libegl-vendor.so',
  };
  for (const [index, { call }] of faults.entries()) {
    if (!call) continue;
    const library = fs.readFileSync(built(files[call.slice(0, 2)]));
    const spellings = call.endsWith('*') ? [call.slice(0, -1)] : [`${call}\0`, `${call}_v`];
    if (!spellings.some((spelling) => library.includes(spelling))) {
      throw new MachineError(`faults.${index}.call: the simulator has no call named ${call}`);
    }
  }
}

module.exports = { BUILD, NVIDIA_CACHE, built, checkPlantedCalls, installLibraries, usesRealDriver };
