// Builds the /proc, /sys, /dev and /etc that a machine's `host` section describes, for bubblewrap.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const { FileTree } = require('./file-tree.cjs');
const { installJournal } = require('./journal.cjs');
const { makePython } = require('./python.cjs');
const { writeRdma } = require('./rdma.cjs');
const { writeTopology } = require('./topology.cjs');

const INSTALL_BUBBLEWRAP = 'apt-get install bubblewrap python3';
const hasBubblewrap = () => spawnSync('bwrap', ['--ro-bind', '/', '/', '--dev', '/dev', 'true']).status === 0;

const SECURE_BOOT = '/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c';
const VENV = '/opt/venv';
/** A folder that the loader searches with no setting and no cache. */
const LIBRARIES = fs.existsSync('/usr/lib64/libc.so.6') ? '/usr/lib64' : '/usr/lib';
const REAL_HOST_VARIABLES =
  /^(SLURM|KUBERNETES_|APPTAINER_|SINGULARITY_|PYTHON|SUDO_|(K8S_)?NODE_NAME$|container$)/;

const KERNELS = {
  linux: 'Linux version 6.8.0-51-generic (buildd@builder) #52-Ubuntu SMP',
  wsl1: 'Linux version 4.4.0-19041-Microsoft (Microsoft@Microsoft.com) #4355-Microsoft',
  wsl2: 'Linux version 5.15.167.4-microsoft-standard-WSL2 (root@builder) #1 SMP',
  gvisor: 'Linux version 4.4.0 #1 SMP Sun Jan 10 15:06:54 PST 2016',
};
const RELEASES = {
  ubuntu: 'ID=ubuntu\nID_LIKE=debian\n',
  debian: 'ID=debian\n',
  rocky: 'ID="rocky"\nID_LIKE="rhel centos fedora"\n',
};
const PCI_IDS = {
  gpu: ['0x10de', '0x030200'],
  audio: ['0x10de', '0x040300'],
  nvswitch: ['0x10de', '0x068000'],
  'intel-gpu': ['0x8086', '0x030000'],
};

/** A real driver's exact version moves on with its package. */
function installedVersion({ libraries, driver }, folder) {
  if (!/^\d+$/.test(libraries['libcuda.so.1'])) return driver.version;
  return fs.realpathSync(`${folder}/lib/libcuda.so.1`).split('.so.').at(-1);
}

function describeHost(machine, folder) {
  const { host, gpus } = machine;
  const { kernel = 'linux', module = kernel === 'linux' ? 'loaded' : 'unbuilt' } = host;
  const moduleVersion = { loaded: installedVersion(machine, folder), unloaded: null, unbuilt: null }[module];
  const own = gpus.map(({ pciBusId }) => ({
    address: pciBusId.toLowerCase(),
    kind: 'gpu',
    driver: 'nvidia',
  }));
  return {
    name: 'gpu-node-07',
    distribution: 'ubuntu',
    uvm: true,
    shm: 2 ** 33,
    uptimeMinutes: 30 * 24 * 60,
    kernelLog: host.container || kernel !== 'linux' ? undefined : [],
    ...host,
    kernel,
    module,
    moduleVersion: moduleVersion === undefined ? module : moduleVersion,
    pci:
      kernel === 'linux'
        ? [...new Map([...own, ...(host.pci ?? [])].map((each) => [each.address, each])).values()]
        : [],
  };
}

function writeSystem(tree, host) {
  const { moduleVersion } = host;
  tree.folder('/sys/bus/pci/devices');
  tree.folder('/run');
  for (const { address, kind, driver, silent } of host.pci) {
    const folder = `/sys/bus/pci/devices/${address}`;
    const [vendor, pciClass] = PCI_IDS[kind];
    tree.put(`${folder}/vendor`, `${vendor}\n`);
    tree.put(`${folder}/class`, `${pciClass}\n`);
    tree.put(`${folder}/config`, Buffer.from(silent ? [0xff, 0xff] : [0xde, 0x10]));
    const bound = driver === 'nvidia' ? moduleVersion !== null : driver !== 'none';
    if (bound) tree.put(`${folder}/driver`, { link: `../../drivers/${driver}` });
  }
  if (moduleVersion !== null) tree.put('/sys/module/nvidia/version', `${moduleVersion}\n`);
  if (moduleVersion !== null && host.uvm) tree.folder('/sys/module/nvidia_uvm');
  if (host.secureBoot) tree.put(SECURE_BOOT, Buffer.from([6, 0, 0, 0, 1]));
  if (!host.container) {
    const modules = `kernel/fs/xfs/xfs.ko:\n${host.module === 'unbuilt' ? '' : 'updates/dkms/nvidia.ko.zst:\n'}`;
    tree.put(`/lib/modules/${os.release()}/modules.dep`, modules);
  }
  tree.put('/etc/os-release', RELEASES[host.distribution]);
  tree.put('/.dockerenv', host.container === 'docker' && '');
  if (host.container === 'podman') tree.put('/run/.containerenv', '');
}

/** The run's driver libraries, moved off LD_LIBRARY_PATH to where a package would put them. */
function installDriver(tree, folder) {
  for (const name of fs.readdirSync(folder)) {
    if (!fs.lstatSync(`${folder}/${name}`).isSymbolicLink()) continue;
    const file = fs.realpathSync(`${folder}/${name}`);
    const realName = file.split('/').at(-1);
    if (!fs.existsSync(`${tree.folder(LIBRARIES)}/${realName}`))
      tree.put(`${LIBRARIES}/${realName}`, { mount: file });
    if (name !== realName) tree.put(`${LIBRARIES}/${name}`, { link: realName });
  }
}

/** Files in /proc and /dev must be mounted over theirs, one by one. */
function kernelFiles(host, gpus, scratch) {
  const options = [];
  const mount = (inside, content, mode = 0o644) => {
    const file = `${scratch}/${options.length}`;
    fs.writeFileSync(file, content);
    fs.chmodSync(file, mode);
    options.push('--bind', file, inside);
  };
  mount('/proc/version', `${KERNELS[host.kernel]}\n`);
  mount('/proc/uptime', `${(60 * host.uptimeMinutes).toFixed(2)} 0.00\n`);
  options.push('--tmpfs', '/proc/driver');
  if (host.moduleVersion !== null) {
    const line = `NVRM version: NVIDIA UNIX x86_64 Kernel Module  ${host.moduleVersion}  Sun May 12 19:39:15 UTC 2024\n`;
    mount('/proc/driver/nvidia/version', line);
  }
  if (host.kernelLog === 'forbidden') mount('/dev/kmsg', '', 0);
  else if (host.kernelLog) {
    const entries = [{ minutesAgo: host.uptimeMinutes, text: KERNELS[host.kernel] }, ...host.kernelLog];
    const record = ({ minutesAgo, text }, sequence) =>
      `4,${sequence},${Math.round((host.uptimeMinutes - minutesAgo) * 60e6)},-;${text.replaceAll('\n', '\\x0a')}\n`;
    mount('/dev/kmsg', entries.map(record).join(''));
  }

  const minors = gpus.length > 0 ? [...gpus.keys()] : host.pci.filter(({ kind }) => kind === 'gpu').keys();
  const driverNodes = [
    'nvidiactl',
    ...(host.uvm ? ['nvidia-uvm'] : []),
    ...[...minors].map((minor) => `nvidia${minor}`),
  ];
  const usual =
    { wsl2: ['dxg'], gvisor: driverNodes }[host.kernel] ?? (host.moduleVersion === null ? [] : driverNodes);
  const { '*': others = 'present', ...named } = host.nodes ?? {};
  for (const [name, state] of Object.entries({
    ...Object.fromEntries(usual.map((node) => [node, others])),
    ...named,
  })) {
    if (state === 'present') options.push('--dev-bind', '/dev/null', `/dev/${name}`);
    if (state === 'forbidden') mount(`/dev/${name}`, '', 0o060);
  }
  return options;
}

function environment(env, host, folder) {
  const inherited = ([name, value]) => REAL_HOST_VARIABLES.test(name) && process.env[name] === value;
  const result = Object.fromEntries(Object.entries(env).filter((entry) => !inherited(entry)));
  if (result.LD_LIBRARY_PATH === `${folder}/lib`) delete result.LD_LIBRARY_PATH;
  if (host.container === 'kubernetes') result.KUBERNETES_SERVICE_HOST = 'kubernetes.default.svc';
  if (host.python) result.PATH = `${VENV}/bin:${result.PATH}`;
  return result;
}

/** Takes and returns `{ command, args, env }`. */
function onMadeUpHost({ command, args, env }, { machine, folder }) {
  const host = describeHost(machine, folder);
  const tree = new FileTree(`${folder}/root`);
  writeSystem(tree, host);
  const numaOptions = writeTopology(tree, host, machine.gpus);
  const rdma = writeRdma(tree, host);
  installJournal(tree, host, folder);
  installDriver(tree, `${folder}/lib`);
  if (host.python) makePython(tree.folder(VENV), host.python);
  for (const [file, entry] of Object.entries(host.files ?? {})) {
    // The folder `/*` stands for wherever this system keeps its libraries.
    const name = /^\/\*\/(.*)/.exec(file)?.[1];
    const folders = [LIBRARIES, `/usr/lib/${os.machine()}-linux-gnu`].filter((each) => fs.existsSync(each));
    for (const place of name ? folders.map((each) => `${each}/${name}`) : [file]) tree.put(place, entry);
  }
  const configuresLoader = Object.keys(host.files ?? {}).some((file) => file.startsWith('/etc/ld.so.conf'));
  if (configuresLoader) {
    tree.put('/etc/ld.so.cache', false);
    tree.put('/var/cache/ldconfig', false);
  }
  fs.mkdirSync(`${folder}/kernel`);
  const options = [
    ...tree.options(),
    ...[
      '--dev',
      '/dev',
      '--bind',
      '/proc',
      '/proc',
      '--ro-bind-try',
      '/sys/devices/system',
      '/sys/devices/system',
    ],
    ...numaOptions,
    ...['--size', String(host.shm), '--tmpfs', '/dev/shm'],
    ...kernelFiles(host, machine.gpus, `${folder}/kernel`),
    ...['--unshare-uts', '--hostname', host.name, '--cap-drop', 'ALL', '--die-with-parent'],
    ...rdma.options,
  ];
  const prelude = configuresLoader ? ['sh', '-c', '/sbin/ldconfig -X 2>/dev/null; exec "$@"', 'sh'] : [];
  return {
    command: 'bwrap',
    args: [...options, '--', ...prelude, ...rdma.prelude, command, ...args],
    env: environment(env, host, folder),
  };
}

module.exports = { INSTALL_BUBBLEWRAP, hasBubblewrap, onMadeUpHost };
