// Gives the real Vulkan loader a machine's drivers and layers, and hides those of the real machine.
const fs = require('node:fs');
const path = require('node:path');
const { BUILD } = require('./libraries.cjs');
const { MachineError } = require('./machine-file.cjs');

const SYSTEM = '/usr/share/vulkan';
const LAYER = path.join(BUILD, 'libvulkan-layer.so');
const VALIDATION_MANIFEST = `${SYSTEM}/explicit_layer.d/VkLayer_khronos_validation.json`;
const INSTALL_VULKAN = 'apt-get install mesa-vulkan-drivers libvulkan-dev vulkan-validationlayers';

const filesIn = (folder) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);
const lavapipeManifest = () => filesIn(`${SYSTEM}/icd.d`).find((name) => /^lvp_icd\.(?!i686)/.test(name));
const hasVulkan = () => Boolean(lavapipeManifest()) && [LAYER, VALIDATION_MANIFEST].every(fs.existsSync);

/** What each physical device poses as, in order: a GPU's index, or 'lavapipe' for itself. */
function vulkanOrder({ vulkan, gpus }) {
  if (vulkan.driver !== 'nvidia') return vulkan.driver === 'none' ? [] : ['lavapipe'];
  return vulkan.order ?? [...gpus.keys()];
}

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

function installLayers({ vulkan, faults }, folder) {
  const layers = [];
  const env = {};
  if (vulkan.validation) {
    write(`${folder}/validation.json`, fs.readFileSync(VALIDATION_MANIFEST));
    layers.push('VK_LAYER_KHRONOS_validation');
    // The layer keeps a shader cache in the user's home, and logs a notice whenever that file does not exist yet.
    // The cache is turned off, so that no run can depend on an earlier one.
    env.VK_LAYER_DISABLES = 'VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT';
  }
  if (vulkan.driver === 'nvidia' || faults.some(({ call }) => call?.startsWith('vk'))) {
    const layer = {
      name: 'VK_LAYER_GPU_DOCTOR_simulator',
      type: 'GLOBAL',
      library_path: LAYER,
      api_version: '1.3.0',
      implementation_version: '1',
      description: 'Makes lavapipe pose as the simulated GPUs',
    };
    write(`${folder}/simulator.json`, JSON.stringify({ file_format_version: '1.1.2', layer }));
    layers.push(layer.name);
  }
  return layers.length > 0 ? { ...env, VK_INSTANCE_LAYERS: layers.join(':') } : {};
}

/** Returns the variables that point the loader at `folder`. */
function installVulkan(machine, folder) {
  // Not VK_DRIVER_FILES, which a diagnosis would rightly report as an override.
  const env = {
    XDG_DATA_DIRS: folder,
    XDG_DATA_HOME: `${folder}/home`,
    XDG_CONFIG_DIRS: `${folder}/config`,
    XDG_CONFIG_HOME: `${folder}/home`,
  };
  const alwaysSearched = filesIn('/etc/vulkan/icd.d');
  if (alwaysSearched.length > 0) env.VK_LOADER_DRIVERS_DISABLE = alwaysSearched.join(',');
  if (machine.vulkan.driver === 'none') return env;
  if (!hasVulkan()) throw new MachineError(`This machine needs Vulkan: run \`${INSTALL_VULKAN}\``);

  // The loader starts a driver once for each manifest, and each start of lavapipe gives one device.
  const manifest = fs.readFileSync(`${SYSTEM}/icd.d/${lavapipeManifest()}`);
  for (const [place, gpu] of vulkanOrder(machine).entries()) {
    write(`${folder}/vulkan/icd.d/${gpu === 'lavapipe' ? 'lvp' : 'nvidia'}_icd.${place}.json`, manifest);
  }
  const lavapipe = { LP_NUM_THREADS: '0', MESA_SHADER_CACHE_DISABLE: 'true' };
  return { ...env, ...lavapipe, ...installLayers(machine, `${folder}/vulkan/explicit_layer.d`) };
}

module.exports = { INSTALL_VULKAN, hasVulkan, installVulkan, vulkanOrder };
