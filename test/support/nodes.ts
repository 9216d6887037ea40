// Nodes that are network namespaces on one bridge, which is itself in a namespace, so that no packet can leave.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shellWord } from '../../lib/advice/shell';
import { CLI, prepareLaunch } from '../simulator/launch.cjs';
import { succeed } from './commands';

export const NETWORK = [process.execPath, CLI, 'network', '--json'];

/** Shell commands that give a node an interface which leads nowhere, as a container bridge does. */
export const deadEnd = (name, address) =>
  `ip link add ${name} type veth peer name ${name}-end; ip addr add ${address} dev ${name}; ip link set ${name} up; ip link set ${name}-end up`;

/**
 * Node N is named nodeN, has 10.9.0.(N + 1) on eth0, and gets torchrun's variables. Each option is a function of N.
 * `before` and `after` are shell commands for the node, around the making of eth0, and `onSwitch` is for its port.
 * Gives each node's `{ status, stdout, stderr }`, the first one's `report`, and the processes that are `left` at the end.
 */
export async function onNodes(count, options = {}) {
  const {
    before,
    after,
    onSwitch,
    env,
    hosts,
    machine,
    argv = () => [...NETWORK, '--python=none'],
  } = options;
  const folder = mkdtempSync(join(tmpdir(), 'nodes-'));
  const numbers = Array.from({ length: count }, (_, n) => n);
  const launches = numbers.map((n) => {
    const variables = {
      RANK: `${n}`,
      WORLD_SIZE: `${count}`,
      MASTER_ADDR: '10.9.0.1',
      MASTER_PORT: '29500',
      ...env?.(n),
    };
    return prepareLaunch({ extends: 'tiny', identity: `node${n}`, ...machine?.(n) }, argv(n), {
      env: variables,
    });
  });
  const allHosts = numbers.map((n) => `10.9.0.${n + 1} node${n}\n`).join('');
  launches.forEach(({ command, args, env: variables }, n) => {
    writeFileSync(join(folder, `hosts${n}`), `127.0.0.1 localhost\n${hosts?.(n) ?? ''}\n${allHosts}`);
    writeFileSync(join(folder, `before${n}`), before?.(n) ?? '');
    writeFileSync(join(folder, `after${n}`), after?.(n) ?? '');
    const words = [...Object.entries(variables).map((pair) => pair.join('=')), command, ...args];
    const line = words.map((word) => shellWord(word)).join(' ');
    writeFileSync(
      join(folder, `run${n}`),
      `hostname node${n}; mount --bind hosts${n} /etc/hosts; exec env -i ${line}`,
    );
  });
  const script = `
    mount -t tmpfs none /run
    ip link add switch mtu 9000 type bridge; ip link set switch up
    for n in ${numbers.join(' ')}; do
      ip netns add node$n; ip -n node$n link set lo up
      ip netns exec node$n sh -e before$n
      ip link add port$n mtu 9000 type veth peer name eth0 netns node$n
      ip link set port$n master switch up
      ip -n node$n addr add 10.9.0.$((n + 1))/24 dev eth0; ip -n node$n link set eth0 mtu 1500 up
      ip netns exec node$n sh -e after$n
    done
    ${numbers.map((n) => onSwitch?.(n) ?? '').join('\n')}
    for n in ${numbers.join(' ')}; do
      until ip -n node$n link show eth0 | grep -q 'state UP' && bridge link show dev port$n | grep -q forwarding; do sleep 0.05; done
    done
    for n in ${numbers.join(' ')}; do
      (set +e; ip netns exec node$n unshare --uts sh -e run$n >stdout$n 2>stderr$n; echo $? >status$n) &
    done
    wait
    for n in ${numbers.join(' ')}; do ip netns pids node$n; done`;
  try {
    const spaces = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];
    const left = await succeed(['unshare', ...spaces, 'sh', '-ec', script], { cwd: folder });
    const read = (name) => readFileSync(join(folder, name), 'utf8');
    const nodes = numbers.map((n) => ({
      status: Number(read(`status${n}`)),
      stdout: read(`stdout${n}`),
      stderr: read(`stderr${n}`),
    }));
    const report = nodes[0].stdout.startsWith('{') ? JSON.parse(nodes[0].stdout) : nodes[0];
    return { nodes, statuses: nodes.map(({ status }) => status), report, left };
  } finally {
    for (const launch of launches) launch.cleanup();
    rmSync(folder, { recursive: true });
  }
}
