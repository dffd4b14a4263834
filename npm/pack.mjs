// pack.mjs DIST packs the binaries that GoReleaser left in DIST as an npm package there, and prints its path.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {{ type: string, path: string, goos: string, goarch: string }} Artifact */

/** @type {Record<string, string>} Go's names that Node.js spells otherwise. */
const nodeNames = { windows: 'win32', amd64: 'x64' };

/** @param {string} path */
const readJSON = (path) => JSON.parse(readFileSync(path, 'utf8'));
/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

const dist = resolve(process.argv[2] ?? 'dist');
const { version } = readJSON(join(dist, 'metadata.json'));
const binaries = /** @type {Artifact[]} */ (readJSON(join(dist, 'artifacts.json'))).filter(({ type }) => type === 'Binary');
if (binaries.length === 0) throw new Error(`${dist} holds no binary`);

const stage = mkdtempSync(join(tmpdir(), 'sluice-npm-'));
try {
  for (const file of ['sluice.mjs', 'README.md', '../LICENSE']) cpSync(beside(file), join(stage, basename(file)));
  for (const { path, goos, goarch } of binaries) {
    const platform = [goos, goarch].map((name) => nodeNames[name] ?? name).join('-');
    cpSync(path, join(stage, 'bin', platform, basename(path)));
  }
  writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...readJSON(beside('package.json')), version }, null, 2));
  const name = execFileSync('npm', ['pack', '--loglevel=error', '--pack-destination', dist], { cwd: stage, encoding: 'utf8' });
  console.log(join(dist, name.trim()));
} finally {
  rmSync(stage, { recursive: true });
}
