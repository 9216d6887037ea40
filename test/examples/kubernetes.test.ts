import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { NETWORK, onNodes } from '../support/nodes';
import { describeIf } from '../support/requires';
import { onMachine } from '../support/simulate';
import { hasKubernetes, startApiServer } from './api-server';
import { besideMps, busy, corrupting, dying, fabricNotReady, healthy, lostGpus, noDriver } from './machines';
import { BOOTED_SECONDS, BOOTING_SECONDS, detectorFiles, fromPath, runDetectorPlugin } from './recipes';

const example = (name) => resolve('examples/kubernetes', name);

describeIf(hasKubernetes(), 'sudo scripts/install/all.sh, and run as root')('a Kubernetes API server', () => {
  let server;
  const kubectl = (args, input) => server.run(['kubectl', ...args.split(' ')], { input });

  /** The objects of a manifest, as the server would store them. A pod that is not "restricted" is refused. */
  async function accepted(manifest) {
    const stored = await kubectl(
      'create -f - --dry-run=server --validate=strict --warnings-as-errors -o json',
      manifest,
    );
    return stored.split(/(?<=^\}\n)/m).map((text) => JSON.parse(text));
  }
  const objectsOf = (name) => accepted(readFileSync(example(name), 'utf8'));

  /** No kubelet runs here, so a container's command is run on a simulated machine instead. */
  function runCommand(machine, command, env = {}) {
    const here = (word) => fromPath(word).replace('/dev/termination-log', `${server.folder}/termination-log`);
    return onMachine(machine, command.map(here), { env });
  }

  beforeAll(async () => {
    server = await startApiServer();
    await kubectl('create namespace gpu-doctor');
    const restricted = ['enforce', 'warn'].map((mode) => `pod-security.kubernetes.io/${mode}=restricted`);
    await kubectl(`label namespace gpu-doctor ${restricted.join(' ')}`);
    await kubectl('create serviceaccount default');
  });
  afterAll(() => server?.stop());

  test('refuses a misspelt field and a privileged pod, so its acceptance means something', async () => {
    const manifest = readFileSync(example('sweep.yaml'), 'utf8');
    await expect(accepted(manifest.replace('tolerations', 'toleration'))).rejects.toThrow(/unknown field/);
    await expect(accepted(manifest.replace('runAsUser: 65534', 'runAsUser: 0'))).rejects.toThrow(
      /PodSecurity/,
    );
  });

  test('accepts the Indexed Job, whose pods meet by the name that its Service gives the first', async () => {
    const [service, job] = await objectsOf('network.yaml');
    const {
      subdomain,
      containers: [{ command, env }],
    } = job.spec.template.spec;
    expect(subdomain).toBe(service.metadata.name);
    const values = Object.fromEntries(env.flatMap(({ name, value }) => (value ? [[name, value]] : [])));
    const { report, statuses } = await onNodes(job.spec.completions, {
      hosts: () => `10.9.0.1 ${job.metadata.name}-0.${subdomain}`,
      env: (n) => ({ ...values, RANK: '', JOB_COMPLETION_INDEX: `${n}` }),
      argv: () => [...NETWORK, ...command.slice(2), '--python=none'],
    });
    expect(report).toMatchObject({ launcher: 'Kubernetes', verdict: 'ready' });
    expect(statuses).toEqual([0, 0, 0, 0]);
  });

  test('accepts the init container, which stops a pod on a bad GPU and says why', async () => {
    const [{ spec }] = await objectsOf('init-container.yaml');
    const [{ command, terminationMessagePath }] = spec.initContainers;
    expect(command).toContain(`--output=line=${terminationMessagePath}`);
    expect((await runCommand(healthy, command)).status).toBe(0);
    expect((await runCommand(corrupting, command)).status).toBe(1);
    expect(readFileSync(`${server.folder}/termination-log`, 'utf8')).toMatch(/^memory-corruption on 0000:/);
  });

  test("accepts the problem detector, and stores the plugin's files as they are run below", async () => {
    const [{ data }, , { roleRef }] = await objectsOf('node-problem-detector.yaml');
    expect(await kubectl(`get clusterrole ${roleRef.name} -o yaml`)).toContain('nodes/status');
    expect(data).toEqual(detectorFiles());
  });

  const [HEALTHY, PROBLEM, UNKNOWN] = [0, 1, 2];
  test.each([
    ['busy GPUs', busy, BOOTED_SECONDS, HEALTHY, /^ready: /],
    ["another user's MPS job", besideMps, BOOTED_SECONDS, HEALTHY, /^ready: /],
    ['a dying GPU', dying, BOOTED_SECONDS, PROBLEM, /^\S+ on 0000:/],
    ['no Fabric Manager during boot', fabricNotReady, BOOTING_SECONDS, UNKNOWN, /^not checked/],
    ['no Fabric Manager after boot', fabricNotReady, BOOTED_SECONDS, PROBLEM, /^fabric-not-ready/],
    ['a pod that has lost its GPUs', lostGpus, BOOTED_SECONDS, UNKNOWN, /^container-lost-gpu/],
    ['a pod that was given no driver', noDriver, BOOTED_SECONDS, UNKNOWN, /^(?!ready)/],
  ])("the detector's plugin reports %s", async (_name, machine, uptime, expected, message) => {
    const { status, stdout } = await runDetectorPlugin(machine, uptime);
    expect({ status, stdout }).toEqual({ status: expected, stdout: expect.stringMatching(message) });
    expect(stdout).toMatch(/^[ -~]{1,79}\n$/);
  });

  test("the sweep's check does not wait for another user's MPS job", async () => {
    const [{ spec }] = await objectsOf('sweep.yaml');
    const [{ command, env }] = spec.template.spec.initContainers;
    const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    const { checks } = JSON.parse((await runCommand(besideMps, command, variables)).stdout);
    expect(checks.find(({ id }) => id === 'init').status).toBe('pass');
  });

  test('accepts the sweep, which names the bad node and the silent one, and cleans up', async () => {
    const [{ spec }] = await objectsOf('sweep.yaml');
    let logs = '';
    for (const [name, machine] of Object.entries({ a: healthy, b: corrupting, c: healthy, d: null })) {
      const metadata = { name, labels: spec.template.spec.nodeSelector };
      await kubectl('create -f -', JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata }));
      if (!machine) continue;
      const { status, stdout } = await runCommand(machine, spec.template.spec.initContainers[0].command, {
        NODE_NAME: name,
      });
      expect(status).toBe(0);
      logs += stdout.replace(/^(?=.)/gm, `[pod/gpu-doctor-sweep-${name}/check] `);
    }
    // With no kubelet there are no pods, so nothing waits for them, and their logs are supplied.
    writeFileSync(`${server.folder}/logs`, logs);
    const script = `
      kubectl() {
        case $1 in
          rollout) command kubectl "$@" --watch=false ;;
          logs) command kubectl "$@" && cat logs ;;
          *) command kubectl "$@" ;;
        esac
      }
      gpu_doctor_here() { "${process.execPath}" "${resolve('dist/cli.js')}" "$@"; }
      (GPU_DOCTOR=gpu_doctor_here; . "$0"); echo "status $?"`;
    const printed = await server.run(['sh', '-c', script, example('sweep.sh')]);
    expect(printed).toMatch(/^ALIKE +a,c\n.*\nODD +b\n[^]*^MISSING +d\n[^]*status 1\n$/m);
    expect(await kubectl('get daemonsets -o name')).toBe('');
  });
});
