// Puts the `alc` command into the package: the one that ALC_BINARY names, or one built now.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';

const checkout = '../..';

/** @returns {string} */
function build() {
  const profile = process.env.ALC_CARGO_PROFILE || 'release';
  const flags = ['--locked', '--bin', 'alc', '--message-format', 'json-render-diagnostics'];
  const built = spawnSync('cargo', ['build', '--profile', profile, ...flags], {
    cwd: checkout,
    stdio: ['ignore', 'pipe', 'inherit'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (built.error) throw new Error('alc needs Rust on the PATH, or ALC_BINARY set to a built alc');
  if (built.status !== 0) throw new Error('Cargo could not build alc');
  const messages = built.stdout.trim().split('\n');
  return messages.map((line) => JSON.parse(line).executable).findLast(Boolean);
}

// package.json can name only one file, and Windows needs the extension. The command is `alc`.
mkdirSync('bin', { recursive: true });
copyFileSync(process.env.ALC_BINARY || build(), 'bin/alc.exe');
chmodSync('bin/alc.exe', 0o755);
for (const name of ['LICENSE-APACHE', 'LICENSE-MIT']) copyFileSync(`${checkout}/${name}`, name);
