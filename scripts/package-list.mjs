// An esbuild plugin. lib/programs/package-list.ts lists a folder when it runs, which a bundle cannot do.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const packageList = {
  name: 'package-list',
  setup(build) {
    build.onLoad({ filter: /programs[/\\]package-list\.ts$/ }, ({ path }) => {
      const files = readdirSync(join(dirname(path), 'packages')).filter((file) => file.endsWith('.ts'));
      const names = files.sort().map((file) => `${file.slice(0, -3).replace(/\W/g, '_')}_package`);
      const imports = files.map((file, index) => `import ${names[index]} from './packages/${file}';\n`);
      return { contents: `${imports.join('')}export const KNOWN_PACKAGES = [${names.join(', ')}];` };
    });
  },
};
