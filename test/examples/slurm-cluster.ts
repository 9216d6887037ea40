import { randomBytes } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CLI, prepareLaunch } from '../simulator/launch.cjs';
import { eventually, execute, succeed } from '../support/commands';
import { canMakeNamespaces, startServers } from './namespace';
import { BOOTED_SECONDS, withUptime } from './recipes';

const DAEMONS = resolve('.cache/daemons/usr/sbin');
const NODES = ['n1', 'n2', 'n3'];

export const hasSlurm = () =>
  existsSync(`${DAEMONS}/slurmd`) && existsSync('/usr/bin/srun') && canMakeNamespaces();

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

const configuration = (folder) => `
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=${folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=${folder}/state
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdSpoolDir=${folder}/%n
SlurmdPidFile=${folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
ReturnToService=2
SelectType=select/cons_tres
GresTypes=gpu
Prolog=${folder}/prolog.sh
HealthCheckProgram=${folder}/health-check.sh
HealthCheckInterval=2
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=4 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
`;

/**
 * Three real slurmd with four CPUs and two GPUs each. `gpu-doctor` on a node runs on the simulated machine put there.
 * `gpuFiles` are the device files on each line of gres.conf.
 */
export async function startCluster(gpuFiles = ['nvidia[0-1]']) {
  const folder = mkdtempSync(join(tmpdir(), 'slurm-'));
  const script = (name, body) => writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const env = {
    PATH: process.env.PATH,
    SLURM_CONF: `${folder}/slurm.conf`,
    GPU_DOCTOR: `${folder}/gpu-doctor`,
  };
  const launches = [];

  for (const name of ['state', ...NODES]) mkdirSync(join(folder, name));
  // Slurm insists on device files.
  symlinkSync('/dev/null', join(folder, 'nvidia0'));
  symlinkSync('/dev/zero', join(folder, 'nvidia1'));
  symlinkSync('/dev/full', join(folder, 'nvidia2'));
  writeFileSync(`${folder}/slurm.conf`, configuration(folder));
  writeFileSync(
    `${folder}/gres.conf`,
    gpuFiles.map((files) => `Name=gpu File=${folder}/${files}\n`).join(''),
  );
  writeFileSync(`${folder}/munge.key`, randomBytes(64), { mode: 0o600 });
  script(
    'gpu-doctor',
    `node=\${SLURMD_NODENAME:-login}\necho "$SLURM_CPUS_ON_NODE" >${folder}/$node.cpus\nexec ${folder}/on-$node "$@"`,
  );
  script('on-login', `exec ${quoted(process.execPath)} ${quoted(CLI)} "$@"`);
  // Slurm runs a node's own copy of each hook, where it has one. The health check's is used up by one run.
  const ownHook = (name) => `hook=${folder}/$SLURMD_NODENAME.${name}`;
  script('prolog.sh', `${ownHook('prolog.sh')}\n[ ! -e $hook ] || exec $hook`);
  script(
    'health-check.sh',
    `${ownHook('health-check.sh')}\nmv $hook $hook.running || exit 0\nexec $hook.running`,
  );

  const uptimes = new Map();
  /** Has this node run the example of this name, and note its exit status. */
  function install(hook, node) {
    const file = join(folder, `${node}.${hook}`);
    const seconds = uptimes.get(node) ?? BOOTED_SECONDS;
    const example = withUptime(seconds, `${file}.uptime`, [
      ...['sh', '-c', 'mount --bind "$0" /proc/driver && exec "$@"', `${folder}/${node}.driver`],
      resolve('examples/slurm', hook),
    ]);
    mkdirSync(`${folder}/${node}.driver`, { recursive: true });
    const variables = `SLURM_CONF=${env.SLURM_CONF} GPU_DOCTOR=${env.GPU_DOCTOR} SLURMD=${DAEMONS}/slurmd`;
    rmSync(`${file}.status`, { force: true });
    script(
      'new',
      `${variables} ${example.map(quoted).join(' ')}\nstatus=$?\necho $status >${file}.status\nexit $status`,
    );
    renameSync(join(folder, 'new'), file);
  }

  const servers = await startServers(
    `${DAEMONS}/munged -F -f --key-file munge.key --socket ${folder}/munge.sock --pid-file munge.pid --seed-file munge.seed >&2 &
     while [ ! -S munge.sock ]; do kill -0 $!; sleep 0.05; done
     ${DAEMONS}/slurmctld -D -i >&2 &
     until grep -q "Running as primary" servers.log; do kill -0 $!; sleep 0.05; done
     for node in ${NODES.join(' ')}; do ${DAEMONS}/slurmd -D -N $node -d ${DAEMONS}/slurmstepd >&2 & done`,
    { cwd: folder, env },
  );

  const cluster = {
    folder,
    run: (...argv) => execute(servers.inside(argv), { env }),

    /** `extra` is added to the arguments of every check on that node. Gives the node's `readCalls`. */
    put(node, machine, ...extra) {
      const launch = prepareLaunch({ identity: node, ...machine }, [process.execPath, CLI], {
        logCalls: true,
      });
      const variables = Object.entries(launch.env).filter(([name, value]) => process.env[name] !== value);
      const command = [
        '/usr/bin/env',
        ...variables.map((pair) => pair.join('=')),
        launch.command,
        ...launch.args,
      ];
      script(`on-${node}`, `exec ${command.map(quoted).join(' ')} "$@" ${extra.map(quoted).join(' ')}`);
      rmSync(`${folder}/${node}.driver/nvidia`, { recursive: true, force: true });
      for (const { pciBusId, nvml } of launch.machine.gpus) {
        const gpuFolder = `${folder}/${node}.driver/nvidia/gpus/${pciBusId.toLowerCase()}`;
        mkdirSync(gpuFolder, { recursive: true });
        writeFileSync(`${gpuFolder}/information`, `Device Minor: \t ${nvml.minor}\nGPU Excluded:\t No\n`);
      }
      launches.push(launch);
      return launch;
    },

    /** The time since boot that this node's hooks will read. Set it before they are enabled. */
    setUptime: (node, seconds) => uptimes.set(node, seconds),

    enableProlog() {
      for (const node of NODES) install('prolog.sh', node);
    },

    /** Resolves once the hook has run to its end on this node, which it does not if Slurm kills it. */
    waitFor: (hook, node) =>
      eventually(
        () => expect(readFileSync(`${folder}/${node}.${hook}.status`, 'utf8')).toMatch(/^\d+\n$/),
        90_000,
      ),

    /** Has Slurm run the health check once on each of these nodes. */
    async checkHealth(...nodes) {
      for (const node of nodes) install('health-check.sh', node);
      await Promise.all(nodes.map((node) => cluster.waitFor('health-check.sh', node)));
    },

    /** How many CPUs Slurm gave the last check that ran as a job step on this node. */
    cpusGiven: (node) => Number(readFileSync(`${folder}/${node}.cpus`, 'utf8')),

    /** The reason of each drained node, by its name. */
    async drained() {
      const lines = await succeed(servers.inside(['sinfo', '-hN', '--states=drain', '--format=%N|%E']), {
        env,
      });
      return Object.fromEntries(
        lines
          .split('\n')
          .filter(Boolean)
          .map((line) => line.split('|')),
      );
    },

    /** Back to three idle nodes with no hooks. */
    async reset() {
      uptimes.clear();
      for (const node of NODES) rmSync(join(folder, `${node}.prolog.sh`), { force: true });
      await eventually(async () => {
        // Slurm marks a node as not responding whenever it is undrained, so the others must be left alone.
        for (const node of Object.keys(await cluster.drained()))
          await cluster.run('scontrol', 'update', `NodeName=${node}`, 'State=UNDRAIN');
        expect((await cluster.run('sinfo', '-h', '--format=%D %T')).stdout).toBe('3 idle\n');
      });
    },

    async stop() {
      await servers.stop();
      for (const launch of launches) launch.cleanup();
      rmSync(folder, { recursive: true });
    },
  };
  return cluster;
}
